"""What depth says of the boxes: which are groups, which are parts, and where they end."""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from recall_core.arrays import Floats, Indices, Mask, Rgb
from recall_core.geometry.boxes import overlaps, shares_inside
from recall_core.geometry.pieces import Pieces
from recall_core.media.colours import hues_of
from recall_core.perception.objects import Objects
from recall_core.perception.settings import Parts, Solids


class _Reading(NamedTuple):
    corners: Floats
    rating: float
    claim: float  # the higher takes the cells that two would own
    own: Indices  # its pieces; none if depth does not bear it out


def solids_among(found: Objects, pieces: Pieces, image: Rgb) -> Objects:
    """The whole objects. Where there are no readings, colour alone decides."""
    alone = np.where(
        overlaps(pieces.corners, found.corners) > Solids.SOLID_FIT, found.ratings, -np.inf
    )
    piece_ratings, cells = alone.max(axis=1, initial=-np.inf), pieces.cells_of(image)
    colours = cache(lambda piece: hues_of(cells[pieces.numbers == piece + 1][None]))
    readings, in_group = [], np.zeros(len(pieces.sizes), bool)
    for corners, rating, part, nested, holder in zip(
        found.corners, found.ratings, found.parts, *_nesting(found), strict=True
    ):
        own = np.flatnonzero(pieces.shares_in(corners) > Solids.OWN_SHARE)
        major = own[pieces.sizes[own] > Solids.MAJOR_SHARE * pieces.sizes[own].sum()]
        outline = _outline(pieces.corners[own])
        fit = overlaps(outline[None], corners[None]).item()
        unmeasured = pieces.measured[pieces.under(corners)].mean() < 0.5
        borne_out = rating + Solids.FIT_BONUS * fit
        if _is_group(rating, piece_ratings[major], list(map(colours, major))):
            in_group[own] |= rating > Solids.GROUP_RATING
        elif fit > Solids.SOLID_FIT and not holder:
            tight = outline if fit > Solids.EXACT_FIT else corners
            readings.append(_Reading(tight, borne_out, rating + Solids.CLAIM_BONUS, own))
        elif rating > Solids.FREE_RATING and not (nested or holder):
            # Pieces run together where things touch gently, and flat things have none.
            readings.append(_Reading(corners, rating, rating + Solids.CLAIM_BONUS, own[:0]))
        elif (rating > Solids.FLAT_RATING and not holder) or (unmeasured and not part):
            readings.append(_Reading(corners, rating, rating, own[:0]))
    for piece in np.flatnonzero(in_group & (pieces.sizes >= Solids.MIN_LEFTOVER_CELLS)):
        rating = max(Solids.GROUP_RATING, piece_ratings[piece])
        readings.append(_Reading(pieces.corners[piece], rating, rating, np.array([piece])))
    likely = [reading for reading in readings if reading.rating > Solids.LOWEST_RATING]
    return _exclusive(sorted(likely, key=lambda reading: -reading.claim), pieces)


def _nesting(found: Objects) -> tuple[Mask, Mask]:
    """Those inside a better box; and those with two better things in them, such as a bin."""
    inside = shares_inside(found.corners, found.corners) > Parts.INSIDE_SHARE
    nested = np.asarray((inside & (found.ratings > found.ratings[:, None])).any(axis=1))
    better = found.ratings[:, None] > np.maximum(found.ratings, Solids.FREE_RATING)
    return nested, (inside & better & ~nested[:, None]).sum(axis=0) > 1


def _is_group(rating: float, ratings: Floats, colours: list[Floats]) -> bool:
    """Of the larger pieces in one box. A drill or a doll is several pieces too, but alike ones."""
    # Unlike a drill's body, neither of two stacked things has the box of both for its own.
    as_twin = (
        rating - Solids.TWIN_SLACK
        if rating in ratings
        else min(rating - Solids.TWIN_SLACK, Solids.STACKED_RATING)
    )
    for first, second in combinations(range(len(ratings)), 2):
        alike = colours[first] @ colours[second] > Solids.ALIKE_COLOURS
        if min(ratings[first], ratings[second]) > (as_twin if alike else Solids.MEMBER_RATING):
            return True
    return False


def _exclusive(readings: list[_Reading], pieces: Pieces) -> Objects:
    """Each cell goes to one object; a box whose cells are mostly taken is a part or a double."""
    taken, kept = np.zeros(pieces.numbers.shape, bool), []
    for reading in readings:
        under = pieces.under(reading.corners)
        numbers = pieces.numbers[under]
        cells = np.isin(numbers, reading.own + 1) if len(reading.own) else numbers > 0
        if (taken[under] & cells).sum() <= Solids.TAKEN_SHARE * cells.sum():
            taken[under] |= cells
            kept.append(reading)
    corners = np.array([reading.corners for reading in kept]).reshape(-1, 4)
    return Objects.at(corners, ratings=np.array([reading.rating for reading in kept]))


def _outline(corners: Floats) -> Floats:
    if not len(corners):
        return np.zeros(4)
    return np.concatenate([corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0)])
