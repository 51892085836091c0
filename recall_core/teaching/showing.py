"""From uncropped pictures, the object that is being shown, or that they have in common."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from recall_core.arrays import Floats, Mask, Progress, Rgb, no_progress, unit
from recall_core.errors import UnclearObjectError
from recall_core.geometry.boxes import Box
from recall_core.media.crops import cut_out
from recall_core.media.jpeg import fitted
from recall_core.networks.backbones.engine import Engine
from recall_core.perception.camera.motion import moved, shares_moved, small
from recall_core.perception.finders.objects.finder import ObjectFinder
from recall_core.perception.objects import Objects
from recall_core.perception.settings import Showing
from recall_core.teaching.choosing import movement, prominence
from recall_core.teaching.inputs import MAX_PICTURES, Photo

LONGEST_SIDE = 1280


class Networks(NamedTuple):
    """The finder and the backbone, which may run in other processes."""

    find: Callable[[Rgb], Objects]
    describe: Callable[[Iterable[Rgb]], Floats]
    same_object: float  # the backbone's cosine between two frames of one object


@dataclass(frozen=True)
class _Options:
    picture: Photo
    boxes: list[Box]
    weights: Floats  # up to 1
    directions: Floats


def local_networks(finder: ObjectFinder, engine: Engine) -> Networks:
    same_object = engine.backbone.traits.likeness.same_object
    return Networks(finder.large_objects, engine.extract, same_object)


def shown_object(
    name: str, photos: Iterable[Photo], networks: Networks, progress: Progress = no_progress
) -> list[Photo]:
    """The photos that seem to show the object, shrunk, and each with its box."""
    pictures, seen = _thinned(photos), []
    for done, motion in enumerate(_motions(pictures)):
        progress("finding", done, len(pictures))
        seen.append(_objects(pictures[done].image, networks, motion))
    sizes = [(picture.image.shape[1], picture.image.shape[0]) for picture in pictures]
    moving = list(map(movement, seen, sizes))
    in_motion = sum(bool(weights.any()) for weights in moving) > Showing.MOVED_IN * len(pictures)
    weighed = moving if in_motion else list(map(prominence, seen, sizes))
    options = [
        _options(picture, shown, weights, in_motion, networks)
        for picture, shown, weights in zip(pictures, seen, weighed, strict=True)
        if weights.any()
    ]
    progress("finding", len(pictures), len(pictures))
    if pictures and not options:
        raise UnclearObjectError(f"no object was found in the pictures of {name!r}")
    chosen = _in_common(options, networks.same_object)
    if pictures and 2 * len(chosen) <= len(pictures) and not in_motion:
        raise UnclearObjectError(
            f"the pictures of {name!r} seem to have no object in common (at most {len(chosen)} of "
            f"{len(pictures)} do); show it larger, or crop them and teach those"
        )
    return [picture._replace(boxes=[box]) for picture, box in chosen]


def _thinned(photos: Iterable[Photo]) -> list[Photo]:
    """Evenly spread over a stream of any length."""
    kept: list[Photo] = []
    stride = 1
    for number, photo in enumerate(photos):
        if number % stride == 0:
            kept.append(Photo(photo.title, fitted(photo.image, LONGEST_SIDE)))
        if len(kept) > MAX_PICTURES:
            kept, stride = kept[::2], 2 * stride
    return kept


def _motions(pictures: list[Photo]) -> list[Mask | None]:
    """What differs from both neighbours: the place that an object has left differs from one."""
    smalls = [small(picture.image) for picture in pictures]
    gaps = [None, *map(moved, smalls, smalls[1:]), None]
    known = ([cells for cells in pair if cells is not None] for pair in pairwise(gaps))
    return [np.all(cells, axis=0) if cells else None for cells in known][: len(pictures)]


def _objects(image: Rgb, networks: Networks, motion: Mask | None) -> Objects:
    found = networks.find(image)
    if motion is not None:
        found.motions[:] = shares_moved(motion, found.corners, *image.shape[1::-1])
    return found


def _options(
    picture: Photo, shown: Objects, weights: Floats, in_motion: bool, networks: Networks
) -> _Options:
    count, share = Showing.MOVING_OPTIONS if in_motion else Showing.OPTIONS
    weights = weights / weights.max()
    rows = [row for row in np.argsort(-weights)[:count] if weights[row] >= share]
    boxes = shown[rows].boxes
    features = networks.describe(cut_out(picture.image, box) for box in boxes)
    return _Options(picture, boxes, weights[rows], unit(features))


def _in_common(options: list[_Options], same_object: float) -> list[tuple[Photo, Box]]:
    """The option that most pictures have a weighty likeness of, as each of them shows it."""

    def likeness(each: _Options, direction: Floats) -> Floats:
        return np.clip(
            1 + (each.directions @ direction - same_object) / Showing.LIKENESS_SPAN, 0, 1
        )

    def worth(each: _Options, direction: Floats) -> Floats:
        return likeness(each, direction) * np.sqrt(each.weights)

    if not options:
        return []
    anchors = np.concatenate([each.directions for each in options])
    support = [sum(worth(each, anchor).max() for each in options) for anchor in anchors]
    anchor = anchors[np.argmax(support)]
    rows = [int(worth(each, anchor).argmax()) for each in options]
    return [
        (each.picture, each.boxes[row])
        for each, row in zip(options, rows, strict=True)
        if likeness(each, anchor)[row] >= Showing.LEAST_LIKENESS
    ]
