"""Slow work beside the frames, on a thread that the caller provides."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")
Job = Callable[[], None]


def at_once(job: Job) -> None:
    job()


class Background(NamedTuple):
    """By default, that of a caller who has time to wait."""

    launch: Callable[[Job], None] = at_once  # runs one job at a time, and may drop a waiting one
    superseded: Callable[[], bool] = lambda: False  # whether a newer frame has come

    def started(self, work: Callable[[], Result]) -> Future[Result]:
        future: Future[Result] = Future()

        def job() -> None:
            try:
                future.set_result(work())
            except Exception as error:  # raised again to whoever asks for the result
                future.set_exception(error)

        self.launch(job)
        return future
