"""End a node's process promptly, whatever its threads are doing."""

import ctypes
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any, NoReturn

from recall_ros.base import shared_memory

ANSWER_SECONDS = 2.0  # for the thread that spins, which may be loading a network
TIDY_SECONDS = 3  # launch sends SIGTERM after 5
SIGEV_THREAD, CLOCK_MONOTONIC = 2, 1


class Ending:
    """Ctrl-C and SIGTERM only ask. rclpy's own handling shuts the context down under the running
    code, and a KeyboardInterrupt can land where a lock is held.
    """

    def __init__(self) -> None:
        self.asked = False
        self.segments: list[str] = []
        self.wake: Callable[[], None] = lambda: None
        self._leaving = threading.Event()
        signals, sink = os.pipe()
        os.set_blocking(sink, False)
        signal.set_wakeup_fd(sink, warn_on_full_buffer=False)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        threading.Thread(target=self._watch, args=[signals], daemon=True).start()

    def leave(self, status: int, node: Any = None) -> NoReturn:
        self._leaving.set()
        sys.stderr.flush()
        for segment in self.segments:  # Fast DDS leaves them while any thread holds a publisher
            shared_memory.remove(segment)
        exit_after(TIDY_SECONDS, status)
        try:
            if node is not None:
                node.destroy_node()  # or the other nodes would wait for it
        finally:
            # Python's own exit can abort while another thread is inside ONNX Runtime or torch.
            # Saves are atomic, so there is nothing to wait for.
            os._exit(status)

    def _watch(self, signals: int) -> None:
        os.read(signals, 1)
        self.asked = True
        self.wake()
        if not self._leaving.wait(ANSWER_SECONDS):
            self.leave(0)


class _SigEvent(ctypes.Structure):
    _fields_ = (
        ("value", ctypes.c_long),
        ("signal", ctypes.c_int),
        ("notify", ctypes.c_int),
        ("function", ctypes.c_void_p),
        ("unused", ctypes.c_byte * 40),
    )


def exit_after(seconds: int, status: int) -> None:
    """A timer of the C library: while DDS waits for a peer, rclpy lets no Python thread run."""
    libc, timer = ctypes.CDLL(None), ctypes.c_void_p()
    event = _SigEvent(status, 0, SIGEV_THREAD, ctypes.cast(libc._exit, ctypes.c_void_p))
    libc.timer_create(CLOCK_MONOTONIC, ctypes.byref(event), ctypes.byref(timer))
    libc.timer_settime(timer, 0, (ctypes.c_long * 4)(0, 0, seconds, 0), None)
