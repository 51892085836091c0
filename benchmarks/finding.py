"""How well objects are boxed and found in real scenes. docs/finding.md has the method."""

import json
import tempfile
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from recall_core import Recognizer, terminal
from recall_core.arrays import Floats, Rgb
from recall_core.evaluation.scenes import MATCH, Found, SceneAnswer, scene_figures
from recall_core.finders.objects.finder import ObjectFinder
from recall_core.model.judge import DEFAULT_THRESHOLD
from recall_core.sightings import USUAL_OBJECTS
from recall_core.vision.coco import MarkedScene, read_coco, read_scenes
from recall_core.vision.corners import corners_of, overlaps
from recall_core.vision.crops import cut_out
from recall_core.vision.frame import Frame
from recall_core.vision.geometry import Box, Intrinsics
from recall_core.vision.images import read_image

BACKBONE = "siglip2-base"

app = terminal.new_app()


@app.command()
def osd(scenes: Path, split: str = "test", precision: str = "auto") -> None:
    finder = ObjectFinder(precision=precision)
    by_colour, by_depth, on_table = [], [], 0
    for frame, truth in _osd_frames(scenes / "osd", split):
        assert frame.depth is not None
        plain = finder.proposals(Frame(frame.image))[:USUAL_OBJECTS]
        by_colour += _matched(truth, [each.box for each in plain])
        # Its depth is cut to the table, and what lies beyond has no label.
        boxes = [each.box for each in finder.proposals(frame)[:USUAL_OBJECTS]]
        boxes = [box for box in boxes if frame.depth[box.scaled(0.3).slices].any()]
        by_depth += _matched(truth, boxes)
        on_table += len(boxes)
    print(f"{len(by_colour)} objects; boxed by colour alone: {np.mean(by_colour):.1%}")
    print(f"with depth: recall {np.mean(by_depth):.1%}, precision {sum(by_depth) / on_table:.1%}")


@app.command()
def lmo(scenes: Path, split: str = "test") -> None:
    taught, asked = (read_coco(scenes / "lmo" / f"{name}.json") for name in ("teach", split))
    crops: dict[str, list[Rgb]] = {}
    for scene in taught:
        for name, crop in _crops(scene):
            crops.setdefault(name, []).append(crop)
    print(
        json.dumps(scene_figures(_answers(crops, asked), list(crops), DEFAULT_THRESHOLD), indent=1)
    )


@app.command()
def ycb(scenes: Path, draws: int = 3) -> None:
    """Each object is taught from one scene, drawn at random, and sought in all other scenes."""
    frames, random = read_coco(scenes / "ycb_three" / "boxes.json"), np.random.default_rng(0)
    videos = [list(own) for _, own in groupby(frames, lambda frame: frame.path.name.split("_")[0])]
    names = sorted({each.name for frame in frames for each in frame.objects})
    for _ in range(draws):
        showing = {name: [v for v in videos if _shows(v, name)] for name in names}
        taught = {name: own[random.integers(len(own))] for name, own in showing.items()}
        crops = {
            name: [crop for frame in video for marked, crop in _crops(frame) if marked == name]
            for name, video in taught.items()
        }
        asked = [frame for video in videos if video not in taught.values() for frame in video]
        figures = scene_figures(_answers(crops, asked), names, DEFAULT_THRESHOLD)
        print({key: value for key, value in figures.items() if key != "categories"}, flush=True)


def _shows(video: list[MarkedScene], name: str) -> bool:
    return any(each.name == name for frame in video for each in frame.objects)


def _crops(scene: MarkedScene) -> Iterator[tuple[str, Rgb]]:
    image = read_image(scene.path)
    return ((each.name, cut_out(image, each.box)) for each in scene.objects if not each.crowd)


def _answers(crops: dict[str, list[Rgb]], asked: list[MarkedScene]) -> list[SceneAnswer]:
    with tempfile.TemporaryDirectory() as folder:
        recognizer = Recognizer.open(folder, backbone=BACKBONE)
        recognizer.teach(crops)
        return [
            SceneAnswer(
                scene.objects,
                [Found(Box(*s.box), s.label, s.score) for s in recognizer.find(image)],
            )
            for scene, image in read_scenes(asked)
        ]


def _osd_frames(folder: Path, split: str) -> Iterator[tuple[Frame, Floats]]:
    camera = json.loads((folder / "camera.json").read_text())
    unit = np.float32(camera.pop("depth_scale_m"))
    for path in sorted(folder.glob(f"{split}*-color.jpg")):
        depth, labels = (
            np.asarray(cv2.imread(str(path).replace("color.jpg", f"{kind}.png"), -1))
            for kind in ("depth", "label")
        )
        truth = corners_of(Box.of_mask(labels == number) for number in np.unique(labels)[1:])
        yield Frame(read_image(path), depth * unit, Intrinsics(**camera)), truth


def _matched(truth: Floats, boxes: list[Box]) -> list[bool]:
    """For each object, whether it has a box of its own."""
    close = overlaps(truth, corners_of(boxes)) >= MATCH
    hits = int(close[linear_sum_assignment(close, maximize=True)].sum())
    return [True] * hits + [False] * (len(truth) - hits)


if __name__ == "__main__":
    terminal.run(app)
