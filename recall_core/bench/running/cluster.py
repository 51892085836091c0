"""Runs on a Ray cluster."""

import logging
import os
import socket
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from urllib.parse import urlsplit

import psutil

from recall_core.bench.data.stream import NO_BACKBONE, Stream
from recall_core.bench.running import own_code
from recall_core.bench.running.result import Result
from recall_core.bench.running.runner import Job, run
from recall_core.errors import ClusterError, RecallError, one_line
from recall_core.extras import require
from recall_core.runtime.network import ON_THE_CPU

CONNECT_SECONDS = 5
CLIENT_PORT = 10001  # Ray's default
# gRPC's handling of forks makes Ray Client's server die at random as it starts.
FROM_OUTSIDE = (
    ". This computer is no node of that cluster, so it needs Ray Client: install ray[client] on "
    "the head, start that with GRPC_ENABLE_FORK_SUPPORT=0, and name any other client port as "
    "ray://HOST:PORT. Or join the cluster first: ray start --address={} --num-cpus=0"
)

log = logging.getLogger(__name__)


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Only a node of the cluster can drive it directly. Other computers go through Ray Client."""
    require(["ray"], ClusterError, "install the `cluster` extra")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    advice = ""
    try:
        if address != "auto":
            host = _answering(address)
            if "//" not in address and not _runs_a_node():
                advice = FROM_OUTSIDE.format(address)
                address = f"ray://{host}:{CLIENT_PORT}"
                log.info("this computer is no node of the cluster, and connects to %s", address)
                _answering(address)
        # Only now: it takes seconds, and fixes RAY_AUTH_MODE for the rest of the process.
        import ray

        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except Exception as error:  # Ray's and gRPC's have no common base
        raise ClusterError(f"cannot reach Ray at {address}: {_causes(error)}{advice}") from error
    try:
        yield
    finally:
        ray.shutdown()


def run_all(
    jobs: Sequence[Job], stream: Stream, code: Mapping[str, own_code.Digests]
) -> Iterator[tuple[Job, Result]]:
    """As they finish. A failed run is reported only after the others are in."""
    import ray

    has_gpu = bool(ray.cluster_resources().get("GPU"))
    gpus = [int(stream.backbone == NO_BACKBONE and _takes_gpu(job, has_gpu)) for job in jobs]
    # Ray ends a worker after a task with a GPU only if the function itself is declared with one.
    remote = {count: ray.remote(num_gpus=count)(_run_there) for count in set(gpus)}
    shared = ray.put(stream)
    waiting = {
        remote[count].remote(job, shared, code[job.method]): job
        for job, count in zip(jobs, gpus, strict=True)
    }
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


def _run_there(job: Job, stream: Stream, code: own_code.Digests) -> Result:
    if differing := own_code.changed(code):
        raise ClusterError(
            f"{socket.gethostname()} has another {differing[0]}; install the same code everywhere"
        )
    return run(job, stream)


def _takes_gpu(job: Job, has_gpu: bool) -> bool:
    """Ray keeps its GPUs from a task that reserves none, and waits for ever for one it lacks."""
    if job.device not in ("auto", *ON_THE_CPU) and not has_gpu:
        raise ClusterError(f"{job.device} cannot train: no node of the cluster offers a GPU")
    return has_gpu and job.device not in ON_THE_CPU


def _answering(address: str) -> str:
    """Its host, as a URL writes it. Ray itself would keep trying for minutes."""
    parts = urlsplit(address if "//" in address else f"//{address}")
    if not parts.hostname or not parts.port:
        raise ValueError("give HOST:PORT, ray://HOST:PORT, or auto")
    socket.create_connection((parts.hostname, parts.port), CONNECT_SECONDS).close()
    return parts.netloc.rpartition(":")[0]


def _runs_a_node() -> bool:
    return any(process.info["name"] == "raylet" for process in psutil.process_iter(["name"]))


def _causes(error: BaseException) -> str:
    """Ray wraps the reason in an error that only says that it failed."""
    return one_line(error) + (f" ({_causes(error.__cause__)})" if error.__cause__ else "")
