"""`preset:=find` behind a 640 x 480 camera at 30 Hz that sways over eight objects."""

import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil
from camera_rate import CAMERA_HERTZ, load, with_total
from demo_photos import tote
from graph import Graph
from probe import Probe, until
from sensor_msgs.msg import Image

from recall_core import terminal
from recall_core.arrays import Floats, Rgb
from recall_core.geometry.boxes import Box, corners_of, overlaps
from recall_ros.convert import messages
from recall_ros.convert.images import from_rgb
from recall_ros.msg import FeatureArray, LabelArray

NAMESPACE = "finding_rate"
PERIOD = 120  # frames
SWAY = np.array([70, 35])  # pixels to each side
NEWCOMER = Box(70, 120, 80, 56)  # a second bar of soap, on the floor of the tote
TRIALS = 15

app = terminal.new_app()


class Camera:
    """Tells which of its frames a stamp belongs to."""

    def __init__(self) -> None:
        picture, random = tote(), np.random.default_rng(0)
        self._boxes = corners_of(box for box, _ in picture.objects.values())
        angles = 2 * np.pi * np.arange(PERIOD) / PERIOD
        self._shifts = SWAY * np.stack([np.sin(angles), np.sin(2 * angles)], axis=1)
        visited = picture.image.copy()
        soap = next(box for name, (box, _) in picture.objects.items() if "soap" in name)
        visited[NEWCOMER.slices] = cv2.resize(
            visited[soap.slices], (NEWCOMER.width, NEWCOMER.height)
        )
        self._frames = [
            [_filmed(image, shift, random) for shift in self._shifts]
            for image in (picture.image, visited)
        ]
        self.still = [_filmed(picture.image, np.zeros(2), random) for _ in range(10)]
        self.newcomer = False
        self._sent: list[tuple[int, int]] = []

    def swaying(self) -> Any:
        while True:
            for number in range(PERIOD):
                yield (frame := self._frames[self.newcomer][number])
                self._sent.append((messages.nanoseconds(frame.header), number))

    def overlap(self, labels: LabelArray, newcomer: bool = False) -> Floats:
        """Of each object with its best box."""
        shift = self._shifts[dict(self._sent[-200:]).get(messages.nanoseconds(labels.header), 0)]
        truth = (corners_of([NEWCOMER]) if newcomer else self._boxes) + np.tile(shift, 2)
        found = corners_of(messages.box_of(label.region) for label in labels.labels)
        return np.asarray(overlaps(truth, found).max(axis=1, initial=0))


def _filmed(image: Rgb, shift: Floats, random: np.random.Generator) -> Image:
    move = np.column_stack([np.eye(2), shift])
    moved = cv2.warpAffine(image, move, (640, 480), borderMode=cv2.BORDER_REPLICATE)
    return from_rgb((moved + random.normal(0, 2, moved.shape)).clip(0, 255).astype(np.uint8))


@app.command()
def measure(seconds: float = 30) -> None:
    camera = Camera()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        graph = Graph(NAMESPACE, folder, preset="find")
        stack.callback(graph.stop)
        graph.start()
        probe = Probe(NAMESPACE)
        stack.callback(probe.close)
        until(graph.ready, "the nodes")
        nodes = {name: psutil.Process(process.pid) for name, process in graph.processes.items()}
        with probe.streaming(camera.still, CAMERA_HERTZ):
            until(lambda: probe.labels and probe.labels[-1].labels, "labels")
            time.sleep(8)
            print("a fixed view, % of a core:", load(nodes, seconds / 3))
            print("  its objects' overlaps:", camera.overlap(probe.labels[-1]).round(2))
        with probe.streaming(camera.swaying(), CAMERA_HERTZ):
            time.sleep(3)
            swaying(probe, camera, nodes, seconds)
            waits = [first_label(probe, camera) for _ in range(TRIALS)]
        print(f"a new object's first label: {np.median(waits):.2f} s, at most {max(waits):.2f}")
        memory = {name: node.memory_info().rss / 1e6 for name, node in nodes.items()}
        print("resident memory, MB:", with_total(memory))


def swaying(probe: Probe, camera: Camera, nodes: dict[str, psutil.Process], seconds: float) -> None:
    shared: list[Floats] = []
    features = probe.record(FeatureArray, "features")
    note = probe.node.create_subscription(
        LabelArray, "labels", lambda labels: shared.append(camera.overlap(labels)), 50
    )
    print("a swaying camera, % of a core:", load(nodes, seconds))
    probe.node.destroy_subscription(note)
    print(f"  labels: {len(shared) / seconds:.1f} Hz; mean overlaps:", np.mean(shared, 0).round(2))
    gaps: list[float] = []
    last: dict[int, tuple[float, float]] = {}  # by track: one of its features, and since when
    seen: set[int] = set()
    for frame in features.copy():
        now, tracks = messages.nanoseconds(frame.header) / 1e9, [r.track_id for r in frame.regions]
        for track, first in zip(tracks, frame.values[:: frame.dimension], strict=True):
            if track not in last or last[track][0] != first:
                gaps += [now - last[track][1]] if track in last else []
                last[track] = first, now
        last, seen = {track: last[track] for track in tracks}, seen | set(tracks)
    print(
        f"  {len(seen)} tracks, {np.mean([len(frame.regions) for frame in features.copy()]):.1f} "
        f"at a time; between looks at one: {np.median(gaps):.1f} s, at most {max(gaps):.1f}"
    )


def first_label(probe: Probe, camera: Camera) -> float:
    camera.newcomer, start = True, time.monotonic()
    until(lambda: camera.overlap(probe.labels[-1], newcomer=True)[0] > 0.4, "the new object")
    camera.newcomer, waited = False, time.monotonic() - start
    time.sleep(4.3)
    return waited


if __name__ == "__main__":
    terminal.run(app)
