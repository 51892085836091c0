"""What depth says of the candidates: which are groups, which are parts, and where they end."""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from recall_core.arrays import Floats, Indices, Mask, Rgb
from recall_core.geometry.boxes import overlaps, shares_inside
from recall_core.geometry.pieces import Pieces
from recall_core.perception.camera.colours import colours_of
from recall_core.perception.finders.objects.candidates import INSIDE_SHARE, Candidates, parts_among

OWN_SHARE = 0.75  # of a piece, inside a box that owns it
MAJOR_SHARE = 0.12  # of all that a box owns
# Overlaps of a box with the outline of its pieces.
SOLID_FIT = 0.55
EXACT_FIT = 0.7
FIT_BONUS = 0.75  # in the rating
CLAIM_BONUS = 1.5
MEMBER_RATING = -0.8  # a piece with such a box of its own is an object
TWIN_SLACK = 0.3  # beside a piece of its own colours, it must nearly reach the rating of both
STACKED_RATING = 0.0
ALIKE_COLOURS = 0.8
FLAT_RATING = 0.7  # what a box needs where depth shows no such thing
FREE_RATING = 0.0  # the same, if it is in no better box
TAKEN_SHARE = 0.6
LOWEST_RATING = -0.5
GROUP_RATING = 0.0
MIN_LEFTOVER_CELLS = 150


class _Reading(NamedTuple):
    corners: Floats
    rating: float
    claim: float  # the higher takes the cells that two would own
    own: Indices  # its pieces; none if depth does not bear it out


def refined(found: Candidates, pieces: Pieces, image: Rgb) -> Candidates:
    """The best first. Where there are no readings, colour alone decides."""
    alone = np.where(overlaps(pieces.corners, found.corners) > SOLID_FIT, found.ratings, -np.inf)
    piece_ratings, cells = alone.max(axis=1, initial=-np.inf), pieces.cells_of(image)
    colours = cache(lambda piece: colours_of(cells[pieces.numbers == piece + 1][None]))
    readings, in_group = [], np.zeros(len(pieces.sizes), bool)
    kinds = np.stack([found.nested(), parts_among(found), _holders(found)], axis=1)
    for corners, rating, (nested, part, holder) in zip(
        found.corners, found.ratings, kinds, strict=True
    ):
        own = np.flatnonzero(pieces.shares_in(corners) > OWN_SHARE)
        major = own[pieces.sizes[own] > MAJOR_SHARE * pieces.sizes[own].sum()]
        outline = _outline(pieces.corners[own])
        fit = overlaps(outline[None], corners[None]).item()
        unmeasured = pieces.measured[pieces.under(corners)].mean() < 0.5
        borne_out = rating + FIT_BONUS * fit
        if _is_group(rating, piece_ratings[major], list(map(colours, major))):
            in_group[own] |= rating > GROUP_RATING
        elif fit > SOLID_FIT and not holder:
            tight = outline if fit > EXACT_FIT else corners
            readings.append(_Reading(tight, borne_out, rating + CLAIM_BONUS, own))
        elif rating > FREE_RATING and not (nested or holder):
            # Pieces run together where things touch gently, and flat things have none.
            readings.append(_Reading(corners, rating, rating + CLAIM_BONUS, own[:0]))
        elif (rating > FLAT_RATING and not holder) or (unmeasured and not part):
            readings.append(_Reading(corners, rating, rating, own[:0]))
    for piece in np.flatnonzero(in_group & (pieces.sizes >= MIN_LEFTOVER_CELLS)):
        rating = max(GROUP_RATING, piece_ratings[piece])
        readings.append(_Reading(pieces.corners[piece], rating, rating, np.array([piece])))
    likely = [reading for reading in readings if reading.rating > LOWEST_RATING]
    return _exclusive(sorted(likely, key=lambda reading: -reading.claim), pieces).best_first()


def _holders(found: Candidates) -> Mask:
    """Those with two better things in them, such as a bin or a shelf."""
    inside = shares_inside(found.corners, found.corners) > INSIDE_SHARE
    better = found.ratings[:, None] > np.maximum(found.ratings, FREE_RATING)
    return np.asarray((inside & better & ~found.nested()[:, None]).sum(axis=0) > 1)


def _is_group(rating: float, ratings: Floats, colours: list[Floats]) -> bool:
    """Of the larger pieces in one box. A drill or a doll is several pieces too, but alike ones."""
    # Unlike a drill's body, neither of two stacked things has the box of both for its own.
    as_twin = rating - TWIN_SLACK if rating in ratings else min(rating - TWIN_SLACK, STACKED_RATING)
    for first, second in combinations(range(len(ratings)), 2):
        alike = colours[first] @ colours[second] > ALIKE_COLOURS
        if min(ratings[first], ratings[second]) > (as_twin if alike else MEMBER_RATING):
            return True
    return False


def _exclusive(readings: list[_Reading], pieces: Pieces) -> Candidates:
    """Each cell goes to one object; a box whose cells are mostly taken is a part or a double."""
    taken, kept = np.zeros(pieces.numbers.shape, bool), []
    for reading in readings:
        under = pieces.under(reading.corners)
        numbers = pieces.numbers[under]
        cells = np.isin(numbers, reading.own + 1) if len(reading.own) else numbers > 0
        if (taken[under] & cells).sum() <= TAKEN_SHARE * cells.sum():
            taken[under] |= cells
            kept.append(reading)
    corners = np.array([reading.corners for reading in kept]).reshape(-1, 4)
    return Candidates(corners, np.array([reading.rating for reading in kept]))


def _outline(corners: Floats) -> Floats:
    if not len(corners):
        return np.zeros(4)
    return np.concatenate([corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0)])
