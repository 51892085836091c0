"""Runs on a Ray cluster."""

import logging
import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from urllib.parse import urlsplit

from recall_core.bench.data.stream import Stream
from recall_core.bench.running.result import Result
from recall_core.bench.running.runner import Job, run
from recall_core.errors import ClusterError, RecallError, one_line
from recall_core.extras import require

CONNECT_SECONDS = 5


@contextmanager
def connected(address: str) -> Iterator[None]:
    require(["ray"], ClusterError, "install the `cluster` extra")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        if address != "auto":  # Ray itself would keep trying for minutes
            parts = urlsplit(address if "//" in address else f"//{address}")
            if not parts.hostname or not parts.port:
                raise ValueError("give HOST:PORT, or auto")
            socket.create_connection((parts.hostname, parts.port), CONNECT_SECONDS).close()
        # Only now: it takes seconds, and fixes RAY_AUTH_MODE for the rest of the process.
        import ray

        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise ClusterError(f"cannot reach Ray at {address}: {one_line(error)}") from error
    try:
        yield
    finally:
        ray.shutdown()


def run_all(jobs: Sequence[Job], stream: Stream) -> Iterator[tuple[Job, Result]]:
    """As they finish. A failed run is reported only after the others are in."""
    import ray

    shared, remote = ray.put(stream), ray.remote(run)
    waiting = {remote.remote(job, shared): job for job in jobs}
    failure: RecallError | None = None
    while waiting:
        [finished], _ = ray.wait(list(waiting))
        job = waiting.pop(finished)
        try:
            yield job, ray.get(finished)
        except ray.exceptions.RayError as error:
            cause = one_line(getattr(error, "cause", error))
            failure = ClusterError(f"{job.label}, seed {job.seed}, failed on Ray: {cause}")
    if failure:
        raise failure
