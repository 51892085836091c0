"""Which of a frame's objects somebody means. Refusing is better than teaching the wrong one."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recall_core.arrays import Floats, Indices
from recall_core.geometry.boxes import Box, corners_of, cut_off, shares_inside

LEAST_MOTION = 0.12
MOVED_LEAD = 1.6  # how far the chosen one must be ahead of every other
LONE_LEAD = 3.0
CENTRAL_LEAD = 1.3
LEAST_LIKELIHOOD = 0.5
NEAR_CENTRE = 0.13  # of the image's sides
HELD_NEARER = 0.6  # than anything else
CENTRE_SPREAD = 0.3
LARGEST_USEFUL_SHARE = 0.3
CUT_OFF_WEIGHT = 0.5
ONE_THING_SHARE = 0.7
RIVAL_SHARE = 0.25  # of the chosen one's prominence


class Shown(NamedTuple):
    box: Box
    likelihood: float
    motion: float = 0.0
    distance: float | None = None  # metres


def meant(shown: Sequence[Shown], size: tuple[int, int], only_moved: bool = False) -> int | None:
    """The one that is moved or held up, else a lone or plainly central one, else None."""
    if not shown:
        return None
    if (moving := movement(shown, size)).any():
        return _clear_winner(shown, moving, MOVED_LEAD)
    weights = prominence(shown, size)
    best = int(weights.argmax())
    if only_moved or shown[best].likelihood < LEAST_LIKELIHOOD:
        return None
    rivals = [row for row in _apart_from(shown, best) if weights[row] > RIVAL_SHARE * weights[best]]
    if (held := _held_up(shown, [best, *rivals])) is not None:
        return held
    off_centre = [_off_centre(each.box, size) for each in shown]
    central = off_centre[best] < NEAR_CENTRE and all(
        off_centre[row] > off_centre[best] + NEAR_CENTRE for row in rivals
    )
    return _clear_winner(shown, weights, CENTRAL_LEAD if central else LONE_LEAD)


def prominence(shown: Sequence[Shown], size: tuple[int, int]) -> Floats:
    """High for a sure, large and central object that is not cut off."""
    off_centre = np.array([_off_centre(each.box, size) for each in shown])
    at_edge = cut_off(corners_of(each.box for each in shown), size)
    placed = np.exp(-((off_centre / CENTRE_SPREAD) ** 2) / 2) * np.where(at_edge, CUT_OFF_WEIGHT, 1)
    return np.asarray(_substance(shown, size) * placed)


def movement(shown: Sequence[Shown], size: tuple[int, int]) -> Floats:
    """High for an object that moves all over, unlike one that a hand only passes; 0 at rest."""
    motions = np.array([each.motion for each in shown])
    return np.asarray(_substance(shown, size) * motions**2 * (motions > LEAST_MOTION))


def _substance(shown: Sequence[Shown], size: tuple[int, int]) -> Floats:
    shares = np.array([each.box.area for each in shown]) / math.prod(size)
    likelihoods = np.array([each.likelihood for each in shown])
    return np.asarray(likelihoods**2 * np.sqrt(shares.clip(max=LARGEST_USEFUL_SHARE)))


def _off_centre(box: Box, size: tuple[int, int]) -> float:
    return math.dist(np.divide(box.centre, size), (0.5, 0.5))


def _apart_from(shown: Sequence[Shown], row: int) -> Indices:
    """The objects that neither lie in this one nor hold it."""
    corners = corners_of(each.box for each in shown)
    inside = shares_inside(corners, corners)
    return np.flatnonzero(np.maximum(inside[row], inside[:, row]) < ONE_THING_SHARE)


def _clear_winner(shown: Sequence[Shown], weights: Floats, lead: float) -> int | None:
    best = int(weights.argmax())
    return best if weights[best] > lead * weights[_apart_from(shown, best)].max(initial=0) else None


def _held_up(shown: Sequence[Shown], rows: list[int]) -> int | None:
    distances = [shown[row].distance or math.nan for row in rows]
    nearest = int(np.argmin(distances))
    others = np.delete(distances, nearest)
    return (
        rows[nearest] if len(others) and (distances[nearest] < HELD_NEARER * others).all() else None
    )
