"""Which of a frame's objects somebody means. Refusing is better than teaching the wrong one."""

import math

import numpy as np

from recall_core.arrays import Floats, Indices
from recall_core.geometry.boxes import areas, centres, cut_off, shares_inside
from recall_core.perception.objects import Objects
from recall_core.perception.settings import Aiming


def meant(shown: Objects, size: tuple[int, int], only_moved: bool = False) -> int | None:
    """The row that is moved or held up, else a lone or plainly central one, else None."""
    if not shown:
        return None
    if (moving := movement(shown, size)).any():
        return _clear_winner(shown, moving, Aiming.MOVED_LEAD)
    weights = prominence(shown, size)
    best = int(weights.argmax())
    if only_moved or shown.likelihoods[best] < Aiming.LEAST_LIKELIHOOD:
        return None
    apart = _apart_from(shown, best)
    rivals = apart[weights[apart] > Aiming.RIVAL_SHARE * weights[best]]
    if (held := _held_up(shown, [best, *rivals.tolist()])) is not None:
        return held
    off_centre, near = _off_centre(shown, size), Aiming.NEAR_CENTRE
    central = off_centre[best] < near and (off_centre[rivals] > off_centre[best] + near).all()
    return _clear_winner(shown, weights, Aiming.CENTRAL_LEAD if central else Aiming.LONE_LEAD)


def prominence(shown: Objects, size: tuple[int, int]) -> Floats:
    """High for a sure, large and central object that is not cut off."""
    central = np.exp(-((_off_centre(shown, size) / Aiming.CENTRE_SPREAD) ** 2) / 2)
    whole = np.where(cut_off(shown.corners, size), Aiming.CUT_OFF_WEIGHT, 1)
    return np.asarray(_substance(shown, size) * central * whole)


def movement(shown: Objects, size: tuple[int, int]) -> Floats:
    """High for an object that moves all over, unlike one that a hand only passes; 0 at rest."""
    motions = shown.motions * (shown.motions > Aiming.LEAST_MOTION)
    return np.asarray(_substance(shown, size) * motions**2)


def _substance(shown: Objects, size: tuple[int, int]) -> Floats:
    shares = areas(shown.corners) / math.prod(size)
    return np.asarray(shown.likelihoods**2 * np.sqrt(shares.clip(max=Aiming.LARGEST_USEFUL_SHARE)))


def _off_centre(shown: Objects, size: tuple[int, int]) -> Floats:
    return np.asarray(np.linalg.norm(centres(shown.corners) / size - 0.5, axis=1))


def _apart_from(shown: Objects, row: int) -> Indices:
    """The objects that neither lie in this one nor hold it."""
    inside = shares_inside(shown.corners, shown.corners)
    return np.flatnonzero(np.maximum(inside[row], inside[:, row]) < Aiming.ONE_THING_SHARE)


def _clear_winner(shown: Objects, weights: Floats, lead: float) -> int | None:
    best = int(weights.argmax())
    return best if weights[best] > lead * weights[_apart_from(shown, best)].max(initial=0) else None


def _held_up(shown: Objects, rows: list[int]) -> int | None:
    distances = shown.positions[rows, 2]
    nearest = int(np.argmin(distances))
    others = Aiming.HELD_NEARER * np.delete(distances, nearest)
    return rows[nearest] if len(others) and (distances[nearest] < others).all() else None
