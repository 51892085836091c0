"""The images that a command teaches from: photos, a video or a COCO file's boxes."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from recall_core.arrays import Rgb
from recall_core.cli.drawings import Drawings
from recall_core.errors import InvalidInputError
from recall_core.geometry.boxes import Box
from recall_core.media.coco import MarkedScene, read_scenes
from recall_core.media.crops import cut_out
from recall_core.media.drawing import Tag
from recall_core.media.images import find_categories, images_or_videos
from recall_core.media.videos import Video, is_video, read_stills
from recall_core.names import clean_name
from recall_core.networks.backbones.engine import Engine
from recall_core.perception.finders.objects.finder import ObjectFinder
from recall_core.teaching.showing import MAX_PICTURES, Taken, shown_object
from recall_core.terminal import Bars

SHORTEST_GAP = 0.25  # seconds between two frames that are taught

log = logging.getLogger(__name__)


class Shot(NamedTuple):
    stem: str  # for a picture's file name
    image: Rgb
    boxes: list[Box]  # what to teach of it; none for all of it


Count = Callable[[str, Iterable[Any], int | None], Iterable[Any]]  # passes items on
Shots = Callable[[Count], Iterator[Shot]]


def views_by_name(
    sources: dict[str, Shots],
    engine: Engine,
    finder: ObjectFinder | None,
    bars: Bars,
    drawings: Drawings | None,
) -> dict[str, Iterator[Rgb]]:
    """With a `finder`, only the object that each name's images show."""
    views = {}
    for name, shots in sources.items():
        if finder:
            given = (shot.image for shot in shots(lambda _, items, __: items))
            shots = partial(_only, shown_object(name, given, finder, engine, bars), shots)
        views[name] = _views(name, shots(bars.count), drawings)
    return views


def sources_at(path: Path, name: str | None, start: float, end: float | None) -> dict[str, Shots]:
    if not path.is_file():
        categories = find_categories(path, name, images_or_videos)
        total = sum(map(len, categories.values()))
        return {key: partial(_photos, paths, total) for key, paths in categories.items()}
    if name is None:
        raise InvalidInputError(f"say with --name what {path} shows")
    if is_video(path):
        return {name: partial(_frames, Video(path, start, end))}
    return {name: partial(_photos, [path], 1)}


def _photos(paths: list[Path], total: int, count: Count) -> Iterator[Shot]:
    for path in count("photos", paths, total):
        try:
            if is_video(path):
                yield from _frames(Video(path), count)
            else:
                yield from (Shot(path.stem, image, []) for image in read_stills(path))
        except InvalidInputError as error:
            log.warning("%s", error)


def _frames(video: Video, count: Count) -> Iterator[Shot]:
    even = video.seconds / (MAX_PICTURES - 1) if math.isfinite(video.seconds) else 0
    for seconds, image in count("frames", video.frames(max(even, SHORTEST_GAP)), None):
        yield Shot(f"{video.path.stem}-{seconds:07.2f}s", image, [])


def boxed(scenes: list[MarkedScene], only: str | None) -> dict[str, Shots]:
    by_name: dict[str, list[MarkedScene]] = defaultdict(list)
    for scene in scenes:
        for name in dict.fromkeys(each.name for each in scene.objects if not each.crowd):
            by_name[name].append(scene)
    if only is not None and clean_name(only) not in by_name:
        raise InvalidInputError(f"the file marks no {only!r}, only {', '.join(by_name)}")
    names = by_name if only is None else [clean_name(only)]
    total = sum(len(by_name[name]) for name in names)
    return {name: partial(_marked, name, by_name[name], total) for name in names}


def _marked(name: str, scenes: list[MarkedScene], total: int, count: Count) -> Iterator[Shot]:
    for scene, image in read_scenes(count("scenes", scenes, total)):
        own = [each.box for each in scene.objects if each.name == name and not each.crowd]
        inside = [box for box in map(Box.whole(image).intersection, own) if box.area]
        if len(inside) < len(own):
            log.warning("a box of %r lies outside %s", name, scene.path)
        if inside:
            yield Shot(scene.path.stem, image, inside)


def _only(taken: list[Taken], shots: Shots, count: Count) -> Iterator[Shot]:
    boxes = {each.number: each.box for each in taken}
    for number, shot in enumerate(shots(count)):
        if number in boxes:
            yield shot._replace(boxes=[boxes[number]])


def _views(name: str, shots: Iterable[Shot], drawings: Drawings | None) -> Iterator[Rgb]:
    for stem, image, boxes in shots:
        if drawings:
            tags = [Tag(box, 1, name, 1.0, True, name) for box in boxes or [Box.whole(image)]]
            drawings.draw(f"{name}-{stem}", "taken", image, tags)
        yield from [cut_out(image, box) for box in boxes] or [image]
