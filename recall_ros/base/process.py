"""Run one node as a process."""

import ctypes
import logging
import sys
import traceback
from collections.abc import Callable
from typing import Any

import cv2
import rclpy
from rclpy.exceptions import ParameterException
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from recall_core.errors import BusyError, DownloadError, InvalidInputError, TimedOutError, one_line
from recall_ros.base import shared_memory
from recall_ros.base.ending import Ending
from recall_ros.base.node import RecallNode
from recall_ros.launching.faults import fatal_line

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h
# The network may come up, the other writer may finish, and the camera may be plugged in.
PASSING_FAULTS = (DownloadError, BusyError, TimedOutError, MemoryError)


class _CoreLog(logging.Handler):
    def __init__(self, node: RecallNode[Any]) -> None:
        super().__init__()
        self._node = node

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            self._node.warn(record.getMessage())
        else:
            self._node.get_logger().info(record.getMessage())


def run(create: Callable[[], RecallNode[Any]]) -> None:
    _spare_the_computer()
    ending, node = Ending(), None
    try:
        _start_ros()
        node = create()
        shared_memory.remove_abandoned()
        ending.segments = shared_memory.mark_segments()
        _spin(node, ending)
        fault = node.fault if not ending.asked else None
    except (InvalidInputError, ParameterException) as error:
        fault = error
    except Exception:
        traceback.print_exc()
        ending.leave(1, node)
    if fault and not _may_pass(fault):
        sys.stderr.write(fatal_line(one_line(fault) or repr(fault)))
    ending.leave(1 if fault else 0, node)


def _spin(node: RecallNode[Any], ending: Ending) -> None:
    """Until the process is asked to end, or not at all if the node cannot start."""
    core_log = logging.getLogger("recall_core")
    core_log.setLevel(logging.INFO)
    core_log.addHandler(_CoreLog(node))
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    ending.wake = executor.wake
    if node.settings.autostart:
        node.trigger_configure()
        if node.configured and not ending.asked:
            node.trigger_activate()
        if not node.active:
            return
    while not ending.asked:
        executor.spin_once()


def _start_ros() -> None:
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except Exception as error:  # a parameter file or an argument that cannot be parsed
        raise InvalidInputError(str(error)) from None


def _may_pass(fault: BaseException | None) -> bool:
    return fault is not None and (isinstance(fault, PASSING_FAULTS) or _may_pass(fault.__cause__))


def _spare_the_computer() -> None:
    cv2.setNumThreads(1)  # its other threads would spin, on cores that the backbone needs
    # Left to itself, glibc asks the kernel anew for each frame's memory, but keeps old models'.
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_THRESHOLD, 8 << 20)
    libc.mallopt(M_TRIM_THRESHOLD, 16 << 20)
