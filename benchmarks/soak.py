"""The four nodes behind a camera, taught and made to forget all the time. Fails on any error."""

import itertools
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
from camera_rate import CAMERA_HERTZ, panning
from graph import Graph
from probe import Probe, until
from sensor_msgs.msg import Image

from recall_core import RecallError, terminal
from recall_ros.base.node import NEWEST
from recall_ros.client import RecallClient

NAMESPACE = "soak"
KEPT_NAMES = 5
WARM_UP = 1 / 6  # of the run
ALLOWED_GROWTH = 0.05

app = terminal.new_app()


@app.command()
def soak(minutes: float = 30, hertz: float = CAMERA_HERTZ) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=".")))
        graph = Graph(NAMESPACE, folder, "resnet50")
        stack.callback(graph.stop)
        graph.start()
        probe = Probe(NAMESPACE)
        stack.callback(probe.close)
        probe.record(Image, "overlay", NEWEST, kept=1)
        client = stack.enter_context(RecallClient(NAMESPACE))
        until(graph.ready, "the nodes")
        with probe.streaming(panning(), hertz):
            until(lambda: probe.labels, "labels")
            old = set(graph.log().splitlines())
            memory = rounds(graph, client, 60 * minutes)
            complaints = [
                line
                for line in graph.log().splitlines()
                if line not in old and "[INFO]" not in line
            ]
    report(memory, complaints)


def rounds(graph: Graph, client: RecallClient, seconds: float) -> dict[str, list[float]]:
    """Each node's own megabytes after each round.

    Mapped files do not count: the kernel drops their idle pages, which would hide a leak.
    """
    nodes = {name: psutil.Process(process.pid) for name, process in graph.processes.items()}
    memory: dict[str, list[float]] = {name: [] for name in nodes}
    start = time.monotonic()
    with terminal.progress_bars() as bars:
        for number in itertools.count():
            client.teach(f"object {number}", confirm=True)
            if number >= KEPT_NAMES:
                client.forget(f"object {number - KEPT_NAMES}")
            client.rename(f"object {number}", "a mistake")
            client.undo()
            if (seen := client.classify()[0].name) not in client.categories:
                raise RecallError(f"round {number} labelled {seen!r}, which is no category")
            for name, node in nodes.items():
                used = node.memory_info()
                memory[name].append((used.rss - used.shared) / 1e6)
            bars("seconds", done := round(time.monotonic() - start), round(seconds))
            if done >= seconds:
                break
    return memory


def report(memory: dict[str, list[float]], complaints: list[str]) -> None:
    memory["all"] = list(map(sum, zip(*memory.values(), strict=True)))
    count = len(memory["all"])
    print(f"{count} rounds of teaching, forgetting, renaming and undoing")
    part, growth = max(1, round(WARM_UP * count)), {}
    for name, sizes in memory.items():
        warm = statistics.median(sizes[part : 2 * part] or sizes)
        last = statistics.median(sizes[-part:])
        growth[name] = last / warm - 1
        print(
            f"{name}: {warm:.0f} MB after warm-up, {last:.0f} MB at the end ({growth[name]:+.1%})"
        )
    if complaints:
        raise RecallError(f"{len(complaints)} warnings or errors; the first: {complaints[0]}")
    if growth["all"] > ALLOWED_GROWTH:
        raise RecallError(f"the memory grew by more than {ALLOWED_GROWTH:.0%}")


if __name__ == "__main__":
    terminal.run(app)
