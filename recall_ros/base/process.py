"""Run one node as a process."""

import ctypes
import logging
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

import cv2
import rclpy
from rclpy.exceptions import ParameterException
from rclpy.executors import SingleThreadedExecutor

from recall_ros.base import shared_memory
from recall_ros.base.node import RecallNode

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h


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
    status, segments = 0, []
    try:
        signal.signal(signal.SIGINT, _interrupt_once)
        _start_ros()
        node = create()
        shared_memory.remove_abandoned()
        segments = shared_memory.mark_segments()
        status = _spin(node)
    except ParameterException as error:
        print(f"error: {error}", file=sys.stderr)
        status = 1
    except (KeyboardInterrupt, Exception) as error:
        # Ctrl-C ends the context at once, and rclpy then raises from wherever it happens to be.
        if rclpy.ok() and not isinstance(error, KeyboardInterrupt):
            raise
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    for segment in segments:  # Fast DDS leaves them while any thread still holds a publisher
        shared_memory.remove(segment)
    sys.stderr.flush()
    # Python's own exit can abort while another thread is inside ONNX Runtime or torch.
    # Saves are atomic, so there is nothing to wait for.
    os._exit(status)


def _interrupt_once(*_: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # launch repeats the terminal's Ctrl-C
    sys.unraisablehook = lambda _: None  # rclpy's finalisers fail on an object that is half made
    raise KeyboardInterrupt


def _start_ros() -> None:
    try:
        rclpy.init()
    except RuntimeError as error:  # a parameter file or an argument that cannot be parsed
        sys.exit(f"error: {error}")


def _spare_the_computer() -> None:
    cv2.setNumThreads(1)  # its other threads would spin, on cores that the backbone needs
    # Left to itself, glibc asks the kernel anew for each frame's memory, but keeps old models'.
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_THRESHOLD, 8 << 20)
    libc.mallopt(M_TRIM_THRESHOLD, 16 << 20)


def _spin(node: RecallNode[Any]) -> int:
    core_log = logging.getLogger("recall_core")
    core_log.setLevel(logging.INFO)
    core_log.addHandler(_CoreLog(node))
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        if node.settings.autostart:
            node.trigger_configure()
            if node.configured:
                node.trigger_activate()
            if not node.active:
                return 1 if rclpy.ok() else 0
        executor.spin()
        return 0
    finally:
        node.destroy_node()
