"""Threads that belong to a node, and end when it is deactivated."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from recall_ros.convert.errors import NotReadyError

Item = TypeVar("Item")

POLL_SECONDS = 0.1


class StoppedError(NotReadyError):
    """This thread's worker was cancelled."""


class _Owner(threading.local):
    cancelled = threading.Event()  # for threads of no worker, where it is never set


_owner = _Owner()


def check_stopped() -> None:
    """Long work calls this now and then."""
    pause(0)


def pause(seconds: float) -> None:
    if _owner.cancelled.wait(seconds):
        raise StoppedError("the node was deactivated during the call")


def wait_until(attempt: Callable[[float], Item], seconds: float) -> Item:
    """Repeat `attempt`, which blocks for up to the seconds that it is given, until it is true."""
    deadline = time.monotonic() + seconds
    while True:
        check_stopped()
        left = deadline - time.monotonic()
        if (result := attempt(min(POLL_SECONDS, max(0.0, left)))) or left <= POLL_SECONDS:
            return result


class Worker(Generic[Item]):
    """When more than `waiting` items wait, the oldest is dropped, so results never lag far."""

    def __init__(
        self,
        work: Callable[[Item], None],
        failed: Callable[[Exception], None],
        threads: int = 1,
        waiting: int = 1,
    ) -> None:
        self.dropped = 0
        self.threads: list[threading.Thread] = []
        self._work, self._failed, self._max_threads = work, failed, threads
        self._waiting: deque[Item] = deque(maxlen=waiting)
        self._changed = threading.Condition()
        self._cancelled: threading.Event | None = None  # while it runs
        self._idle = 0

    @property
    def full(self) -> bool:
        return len(self._waiting) == self._waiting.maxlen

    def start(self) -> None:
        with self._changed:
            # A new event, so that a thread which outlived the last one stays cancelled.
            self._cancelled, self.threads = threading.Event(), []
            self._add_thread()

    def offer(self, item: Item) -> None:
        """Does nothing unless it is started."""
        with self._changed:
            if self._cancelled:
                self.dropped += self.full
                self._waiting.append(item)
                if len(self._waiting) > self._idle and len(self.threads) < self._max_threads:
                    self._add_thread()
                self._changed.notify()

    def cancel(self) -> list[Item]:
        """Returns the items that were still waiting."""
        with self._changed:
            if self._cancelled:
                self._cancelled.set()
            left, self._cancelled = list(self._waiting), None
            self._waiting.clear()
            self._changed.notify_all()
            return left

    def _add_thread(self) -> None:
        self.threads.append(threading.Thread(target=self._run, args=[self._cancelled]))
        self.threads[-1].start()

    def _run(self, cancelled: threading.Event) -> None:
        _owner.cancelled = cancelled
        while True:
            with self._changed:
                self._idle += 1
                self._changed.wait_for(lambda: cancelled.is_set() or self._waiting)
                self._idle -= 1
                if cancelled.is_set():
                    return
                item = self._waiting.popleft()
            try:
                self._work(item)
            except Exception as error:  # one bad frame must not end the node
                if not cancelled.is_set():
                    self._failed(error)
            del item  # an idle thread must not hold on to a request's images


def join(workers: Sequence[Worker[Any]], patience: float | None) -> bool:
    """Whether all their threads ended within `patience` seconds. None waits for ever."""
    threads, started = [thread for worker in workers for thread in worker.threads], time.monotonic()
    for thread in threads:
        thread.join(patience and max(0.0, started + patience - time.monotonic()))
    return not any(thread.is_alive() for thread in threads)
