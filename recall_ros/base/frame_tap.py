"""Lets a service's thread wait for the frames that arrive after it asks."""

import queue
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any


class FrameTap:
    def __init__(self) -> None:
        self._queues: set[queue.SimpleQueue[Any]] = set()

    def is_open(self) -> bool:
        return bool(self._queues)

    def offer(self, message: Any) -> None:
        for waiting in self._queues.copy():
            waiting.put(message)

    @contextmanager
    def opened(self) -> Iterator[Callable[[float], Any]]:
        """Gives a function that waits up to so many seconds for the newest one, or else None."""
        frames: queue.SimpleQueue[Any] = queue.SimpleQueue()

        def take(seconds: float) -> Any:
            with suppress(queue.Empty):
                newest = frames.get(timeout=seconds)
                while not frames.empty():
                    newest = frames.get()
                return newest

        self._queues.add(frames)
        try:
            yield take
        finally:
            self._queues.remove(frames)
