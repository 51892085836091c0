"""How well objects are boxed and found in real scenes. docs/finding.md has the method."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from recall_core import terminal
from recall_core.arrays import Floats, Rgb
from recall_core.evaluation.scenes import MATCH, Found, SceneAnswer, scene_figures
from recall_core.geometry.boxes import Box, corners_of, overlaps
from recall_core.geometry.camera import Intrinsics
from recall_core.geometry.frame import Frame
from recall_core.learners.registry import DEFAULT_METHOD
from recall_core.live.scene import SceneReader
from recall_core.media.coco import MarkedScene, read_coco, read_scenes
from recall_core.media.crops import cut_out
from recall_core.media.images import read_image
from recall_core.model.judge import DEFAULT_THRESHOLD
from recall_core.model.model import Model
from recall_core.networks.backbones.engine import Engine
from recall_core.perception.finders.base import FinderSettings
from recall_core.perception.finders.objects.finder import ObjectFinder
from recall_core.sightings import USUAL_OBJECTS, sightings_in
from recall_core.teaching.photos import views_of

SETTLING_FRAMES = 8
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
        boxes = [box for box in _live(finder, frame) if frame.depth[box.scaled(0.3).slices].any()]
        by_depth += _matched(truth, boxes)
        on_table += len(boxes)
    print(f"{len(by_colour)} objects; boxed by colour alone: {np.mean(by_colour):.1%}")
    print(f"with depth: recall {np.mean(by_depth):.1%}, precision {sum(by_depth) / on_table:.1%}")


@app.command()
def lmo(scenes: Path, split: str = "test", precision: str = "auto") -> None:
    taught, asked = (read_coco(scenes / "lmo" / f"{name}.json") for name in ("teach", split))
    crops: dict[str, list[Rgb]] = {}
    for scene in taught:
        for name, crop in _crops(scene):
            crops.setdefault(name, []).append(crop)
    answers = _answers(crops, asked, ObjectFinder(precision=precision), Engine(BACKBONE))
    print(json.dumps(scene_figures(answers, list(crops), DEFAULT_THRESHOLD), indent=1))


@app.command()
def ycb(scenes: Path, draws: int = 20) -> None:
    """Each object is taught from one scene, drawn at random, and sought in all other scenes."""
    frames, random = read_coco(scenes / "ycb_three" / "boxes.json"), np.random.default_rng(0)
    videos = [list(own) for _, own in groupby(frames, lambda frame: frame.path.name.split("_")[0])]
    untuned = {frame.path for video in videos[1::2] for frame in video}
    names = sorted({each.name for frame in frames for each in frame.objects})
    finder, engine = _RememberingFinder(), _RememberingEngine(BACKBONE)
    results: list[tuple[MarkedScene, SceneAnswer]] = []
    for _ in range(draws):
        showing = {name: [v for v in videos if _shows(v, name)] for name in names}
        taught = {name: own[random.integers(len(own))] for name, own in showing.items()}
        crops = {
            name: [crop for frame in video for marked, crop in _crops(frame) if marked == name]
            for name, video in taught.items()
        }
        asked = [frame for video in videos if video not in taught.values() for frame in video]
        results += zip(asked, _answers(crops, asked, finder, engine), strict=True)
    for title, paths in {"all": {frame.path for frame in frames}, "untuned": untuned}.items():
        answers = [answer for frame, answer in results if frame.path in paths]
        figures = scene_figures(answers, names, DEFAULT_THRESHOLD)
        print(title, {key: value for key, value in figures.items() if key != "categories"})


_seen: dict[bytes, Any] = {}


def _once(work: Callable[[Rgb], Any], image: Rgb) -> Any:
    key = hashlib.sha256(image.tobytes()).digest()
    return _seen[key] if key in _seen else _seen.setdefault(key, work(image))


class _RememberingFinder(ObjectFinder):
    def with_parts(self, image: Rgb) -> Any:
        return _once(super().with_parts, image)


class _RememberingEngine(Engine):
    def extract(self, images: Iterable[Rgb]) -> Floats:
        extract = super().extract
        return np.concatenate([_once(lambda one: extract([one]), image) for image in images])


def _live(finder: ObjectFinder, frame: Frame) -> list[Box]:
    """What the camera node settles on, before a fixed view."""
    reader, settings = SceneReader(lambda: finder), FinderSettings(max_objects=USUAL_OBJECTS)
    scenes = [reader.read(frame, ObjectFinder.name, settings) for _ in range(SETTLING_FRAMES)]
    return [each.box for each in scenes[-1].detections]


def _shows(video: list[MarkedScene], name: str) -> bool:
    return any(each.name == name for frame in video for each in frame.objects)


def _crops(scene: MarkedScene) -> Iterator[tuple[str, Rgb]]:
    image = read_image(scene.path)
    return ((each.name, cut_out(image, each.box)) for each in scene.objects if not each.crowd)


def _answers(
    crops: dict[str, list[Rgb]], asked: list[MarkedScene], finder: ObjectFinder, engine: Engine
) -> list[SceneAnswer]:
    """What `Recognizer.teach` and `find` would give."""
    sequence = {name: views_of(own, engine) for name, own in crops.items()}
    predictor, answers = Model.empty(DEFAULT_METHOD, engine.id).taught(sequence).predictor, []
    for scene, image in read_scenes(asked):
        seen = sightings_in(image, finder, engine, predictor, DEFAULT_THRESHOLD, USUAL_OBJECTS)
        answers.append(
            SceneAnswer(scene.objects, [Found(Box(*s.box), s.label, s.score) for s in seen])
        )
    return answers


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
