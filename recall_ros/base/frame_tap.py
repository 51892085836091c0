"""Lets a service's thread wait for the frames that arrive after it asks."""

import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class FrameTap:
    def __init__(self) -> None:
        self._queues: list[queue.SimpleQueue[Any]] = []
        self._lock = threading.Lock()

    def offer(self, message: Any) -> None:
        with self._lock:
            for waiting in self._queues:
                waiting.put(message)

    @contextmanager
    def opened(self) -> Iterator["queue.SimpleQueue[Any]"]:
        frames: queue.SimpleQueue[Any] = queue.SimpleQueue()
        with self._lock:
            self._queues.append(frames)
        try:
            yield frames
        finally:
            with self._lock:
                self._queues.remove(frames)
