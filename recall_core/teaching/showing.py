"""From uncropped pictures, the object that is being shown, or that they have in common."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from recall_core.arrays import Floats, Mask, Progress, Rgb, no_progress, unit
from recall_core.errors import UnclearObjectError
from recall_core.geometry.boxes import Box, areas, shares_inside
from recall_core.media.crops import cut_out
from recall_core.media.jpeg import fitted
from recall_core.networks.backbones.engine import Engine
from recall_core.perception.camera.motion import moved, shares_moved, small
from recall_core.perception.finders.objects.finder import ObjectFinder
from recall_core.perception.objects import Objects
from recall_core.perception.settings import Parts, Showing
from recall_core.teaching.choosing import movement, prominence
from recall_core.teaching.inputs import MAX_PICTURES, LeaveOut, Photo, warn_left_out

LONGEST_SIDE = 1280
# Why a picture is left out.
EMPTY, AT_REST = "no object was found in it", "nothing is being moved in it"
UNLIKE = "nothing in it looks like the object in the others"
TOO_MANY = f"at most {MAX_PICTURES} pictures are searched at a time"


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
    name: str,
    photos: Iterable[Photo],
    networks: Networks,
    progress: Progress = no_progress,
    left_out: LeaveOut = warn_left_out,
) -> list[Photo]:
    """The photos that seem to show the object, shrunk, and each with its box."""
    pictures, seen = _thinned(photos, left_out), []
    motions = _motions(pictures)
    for done, motion in enumerate(motions):
        progress("finding", done, len(pictures))
        seen.append(_objects(pictures[done].image, networks, motion))
    moves = sum(
        bool(movement(shown, _size(p)).any()) for p, shown in zip(pictures, seen, strict=True)
    )
    in_motion, options = moves > Showing.MOVED_IN * len(pictures), []
    for picture, shown, motion in zip(pictures, seen, motions, strict=True):
        # Of a picture from another place than its neighbours, nobody can tell what has moved.
        if found := _options(picture, shown, in_motion and motion is not None, networks):
            options.append(found)
        else:
            left_out(picture, AT_REST if shown else EMPTY)
    progress("finding", len(pictures), len(pictures))
    if pictures and not options:
        raise UnclearObjectError(f"no object was found in the pictures of {name!r}")
    taken = []
    for each, row in zip(options, _in_common(options, networks.same_object), strict=True):
        if row is None:
            left_out(each.picture, UNLIKE)
        else:
            taken.append(each.picture._replace(boxes=[each.boxes[row]]))
    if pictures and 2 * len(taken) <= len(pictures) and not in_motion:
        raise UnclearObjectError(
            f"the pictures of {name!r} seem to have no object in common (at most {len(taken)} of "
            f"{len(pictures)} do); show it larger, or crop them and teach those"
        )
    return taken


def _size(picture: Photo) -> tuple[int, int]:
    return picture.image.shape[1], picture.image.shape[0]


def _thinned(photos: Iterable[Photo], left_out: LeaveOut) -> list[Photo]:
    """Evenly spread over a stream of any length."""
    kept: list[Photo] = []
    stride = 1
    for number, photo in enumerate(photos):
        if number % stride:
            left_out(photo, TOO_MANY)
        else:
            kept.append(photo._replace(image=fitted(photo.image, LONGEST_SIDE)))
        if len(kept) > MAX_PICTURES:
            for dropped in kept[1::2]:
                left_out(dropped, TOO_MANY)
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


def _options(picture: Photo, shown: Objects, moving: bool, networks: Networks) -> _Options | None:
    weights = (movement if moving else prominence)(shown, _size(picture))
    if not weights.any():
        return None
    if not moving:
        weights = _wholes_first(shown, weights)
    count, share = Showing.MOVING_OPTIONS if moving else Showing.OPTIONS
    weights = weights / weights.max()
    rows = [row for row in np.argsort(-weights)[:count] if weights[row] >= share]
    boxes = shown[rows].boxes
    features = networks.describe(cut_out(picture.image, box) for box in boxes)
    return _Options(picture, boxes, weights[rows], unit(features))


def _wholes_first(shown: Objects, weights: Floats) -> Floats:
    """A print looks more alike from photo to photo than the package does, and would win."""
    sizes = areas(shown.corners)
    inside = shares_inside(shown.corners, shown.corners) > Parts.INSIDE_SHARE
    likelier = shown.ratings > shown.ratings[:, None]
    held = (inside & likelier & (sizes > sizes[:, None])).any(axis=1)
    return np.where(held, Showing.PART_WEIGHT * weights, weights)


def _in_common(options: list[_Options], same_object: float) -> list[int | None]:
    """Which of each picture's options is the thing that most of them have a weighty likeness of."""

    def match(each: _Options, directions: Floats) -> tuple[int, float, float]:
        """The best row, its likeness to the closest of `directions`, and its worth."""
        cosines = (each.directions @ directions.T).max(axis=1)
        likeness = np.clip(1 + (cosines - same_object) / Showing.LIKENESS_SPAN, 0, 1)
        worth = likeness * each.weights**Showing.WEIGHT_SAY
        return int(worth.argmax()), likeness[worth.argmax()], worth.max()

    def alike(each: _Options, directions: Floats, lone: bool = False) -> int | None:
        row, likeness, _ = match(each, directions)
        least = Showing.LEAST_LONE_LIKENESS if lone and row == 0 else Showing.LEAST_LIKENESS
        return row if likeness >= least else None

    if not options:
        return []
    anchors = np.concatenate([each.directions for each in options])[:, None]
    anchor = max(anchors, key=lambda anchor: sum(match(each, anchor)[2] for each in options))
    rows = [alike(each, anchor) for each in options]
    # The back of a package may be unlike its front, and still like its side.
    taken = [e.directions[row] for e, row in zip(options, rows, strict=True) if row is not None]
    sides = np.vstack([anchor, *taken])
    return [
        alike(each, sides, all(each.weights[1:] < Showing.LONE_SHARE)) if row is None else row
        for each, row in zip(options, rows, strict=True)
    ]
