"""Slow work off the executor's thread, where the newest item wins."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Worker(Generic[Item]):
    """At most one item waits, so the age of a result stays bounded however fast they come."""

    def __init__(self, work: Callable[[Item], None], failed: Callable[[Exception], None]) -> None:
        self.dropped = 0
        self._work, self._failed = work, failed
        self._waiting: Item | None = None
        self._changed = threading.Condition()
        threading.Thread(target=self._run, daemon=True).start()

    def offer(self, item: Item) -> None:
        with self._changed:
            self.dropped += self._waiting is not None
            self._waiting = item
            self._changed.notify()

    def _run(self) -> None:
        while True:
            with self._changed:
                while self._waiting is None:
                    self._changed.wait()
                item, self._waiting = self._waiting, None
            try:
                self._work(item)
            except Exception as error:  # one bad frame must not end the node
                self._failed(error)
