"""Many boxes at once, as rows of left, top, right and bottom."""

from collections.abc import Iterable, Sequence

import numpy as np

from recall_core.arrays import Floats, Mask
from recall_core.vision.geometry import Box

EDGE_SHARE = 0.01


def corners_of(boxes: Iterable[Box]) -> Floats:
    rows = [(box.x, box.y, box.x + box.width, box.y + box.height) for box in boxes]
    return np.array(rows, float).reshape(-1, 4)


def box_at(corners: Floats) -> Box:
    left, top, right, bottom = (round(value) for value in corners.tolist())
    return Box(left, top, right - left, bottom - top)


def sides(corners: Floats) -> Floats:
    return corners[..., 2:] - corners[..., :2]


def areas(corners: Floats) -> Floats:
    return np.asarray(sides(corners).prod(axis=-1))


def cut_off(corners: Floats, size: Sequence[int]) -> Mask:
    """Whether each touches the edge of an image of that width and height."""
    margins = np.hstack([corners[:, :2], np.subtract(size, corners[:, 2:])])
    return np.asarray((margins < EDGE_SHARE * max(size)).any(axis=1))


def shares_inside(these: Floats, those: Floats) -> Floats:
    """How much of each of `these` lies in each of `those`."""
    return _shared(these, those) / np.maximum(areas(these), 1e-9)[:, None]


def overlaps(these: Floats, those: Floats) -> Floats:
    """Intersection over union, with a row for each of `these`."""
    shared = _shared(these, those)
    return np.asarray(shared / np.maximum(areas(these)[:, None] + areas(those) - shared, 1e-9))


def _shared(these: Floats, those: Floats) -> Floats:
    starts = np.maximum(these[:, None, :2], those[:, :2])
    ends = np.minimum(these[:, None, 2:], those[:, 2:])
    return np.asarray(np.maximum(ends - starts, 0).prod(axis=-1))
