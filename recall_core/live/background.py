"""Slow work beside the frames, on a thread that the caller provides."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")
Launch = Callable[[Callable[[], None]], None]  # has a job run; it gets one at a time


def at_once(job: Callable[[], None]) -> None:
    """The `Launch` of a caller who has time to wait."""
    job()


def started(work: Callable[[], Result], launch: Launch) -> Future[Result]:
    future: Future[Result] = Future()

    def job() -> None:
        try:
            future.set_result(work())
        except Exception as error:  # raised again to whoever asks for the result
            future.set_exception(error)

    launch(job)
    return future
