"""`recall teach`: from photos, a video or a COCO file."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from typer import Argument, Option

from recall_core.arrays import Rgb
from recall_core.cli.options import (
    BackboneOption,
    DeviceOption,
    EndOption,
    ImagesOption,
    ModelOption,
    PrecisionOption,
    StartOption,
)
from recall_core.cli.pictures import Pictures
from recall_core.errors import InvalidInputError, check_choice
from recall_core.finders.objects.finder import ObjectFinder
from recall_core.learners.registry import METHODS
from recall_core.model.store import ModelStore
from recall_core.names import clean_name
from recall_core.recognizer import CROPS, Recognizer, engine_for, finder_for
from recall_core.teaching.showing import MAX_PICTURES, Taken, shown_object
from recall_core.terminal import progress_bars
from recall_core.vision.coco import MarkedScene, coco_file_at, read_coco, read_scenes
from recall_core.vision.crops import cut_out
from recall_core.vision.drawing import Tag
from recall_core.vision.geometry import Box
from recall_core.vision.images import find_categories, images_or_videos
from recall_core.vision.videos import Video, is_video, read_stills

SHORTEST_GAP = 0.25  # seconds between two frames that are taught

log = logging.getLogger(__name__)


class Shot(NamedTuple):
    stem: str  # for a picture's file name
    image: Rgb
    boxes: list[Box]  # what to teach of it; none for all of it


Count = Callable[[str, Iterable[Any], int | None], Iterable[Any]]  # passes items on
Shots = Callable[[Count], Iterator[Shot]]


def teach(
    folder: Annotated[
        Path,
        Argument(help="One folder of images or videos per category. Or a COCO file, or one video."),
    ],
    model: ModelOption,
    name: Annotated[str | None, Option(help="Teach all of FOLDER as this one category.")] = None,
    crop: Annotated[
        str, Option(help="none, or objects to cut out the object that is shown or in common.")
    ] = "none",
    start: StartOption = 0.0,
    end: EndOption = None,
    images: ImagesOption = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Draw what was taken.")] = None,
    method: Annotated[
        str | None, Option(help=f"{', '.join(METHODS)}. Default: the model's, or analytic.")
    ] = None,
    backbone: BackboneOption = None,
    device: DeviceOption = "auto",
    precision: PrecisionOption = "auto",
) -> None:
    """Learn one sequence of categories from photos, a video or boxes."""
    check_choice("--crop", crop, CROPS)
    # With a name, a folder is photos of that one thing, whatever else lies in it.
    coco = None if name is not None and folder.is_dir() else coco_file_at(folder)
    if (start or end is not None) and (coco or not is_video(folder)):
        raise InvalidInputError(f"--start and --end are for a video, which {folder} is not")
    sources = _boxed(read_coco(coco, images), name) if coco else _sources(folder, name, start, end)
    store = ModelStore.open(model, backbone, method)
    store.model.teachable(sources)
    pictures = Pictures(out, [folder]) if out else None
    with store.reserved(), progress_bars() as bars:  # be refused now, not after the slow part
        engine = engine_for(store, backbone, device, precision)
        if crop == ObjectFinder.name and not coco:
            finder = finder_for(engine, device, precision)
            for category, shots in sources.items():
                given = (shot.image for shot in shots(lambda _, items, __: items))
                taken = shown_object(category, given, finder, engine, bars)
                sources[category] = partial(_only, taken, shots)
        views = {
            category: _views(category, shots(bars.count), pictures)
            for category, shots in sources.items()
        }
        lessons = Recognizer(store, engine).teach(views, progress=bars)
    for lesson in lessons:
        print(lesson)


def _sources(path: Path, name: str | None, start: float, end: float | None) -> dict[str, Shots]:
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


def _boxed(scenes: list[MarkedScene], only: str | None) -> dict[str, Shots]:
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


def _views(name: str, shots: Iterable[Shot], pictures: Pictures | None) -> Iterator[Rgb]:
    for stem, image, boxes in shots:
        if pictures:
            tags = [Tag(box, 1, name, 1.0, True, name) for box in boxes or [Box.whole(image)]]
            pictures.draw(f"{name}-{stem}", "taken", image, tags)
        yield from [cut_out(image, box) for box in boxes] or [image]
