"""The network's boxes from several looks at one frame, merged into one rated box per thing."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recall_core.arrays import Floats, Indices, Mask
from recall_core.geometry.boxes import areas, overlaps, shares_inside

# Ratings are logits. Whole objects are mostly above 0, and their parts below.
LOWEST_RATING = -1.0
UNSEEN_RATING = -2.5  # of a box in a look that could have given it, and did not
DOUBLE_OVERLAP = 0.6
NESTED_DOUBLE_OVERLAP = 0.55
INSIDE_SHARE = 0.85
AGREEMENT_BONUS = 0.25  # times the logarithm of how many patches give the box
# The closer looks' say in a rating, by the box's share of the image.
CLOSER_SAY = ((0.002, 0.008), (0.85, 0.35))
CLOSER_WEIGHT = 3.0  # in a box's corners
OLD_WEIGHT = 0.2
CLOSER_DISCOUNT = 0.7  # up close, parts pass for objects
SMALL_SHARE = 0.02  # of the image; below it, a box loses rating
SMALL_PENALTY = 0.2
MAX_CANDIDATES = 128
# Inside a better box, a box needs this rating, and the more the smaller it is.
PART_RATING, PART_PENALTY = -0.9, 0.3
LOOSE_SHARE = 0.3  # a box that a better one fills so far only repeats it
CLEAR_LEAD = 0.3


@dataclass(frozen=True)
class Candidates:
    corners: Floats
    ratings: Floats

    def __len__(self) -> int:
        return len(self.ratings)

    def __getitem__(self, rows: Indices | Mask | slice) -> "Candidates":
        return Candidates(self.corners[rows], self.ratings[rows])

    def best_first(self) -> "Candidates":
        return self[np.argsort(-self.ratings, kind="stable")]

    def nested(self) -> Mask:
        """Whether each lies inside a better one."""
        inside = shares_inside(self.corners, self.corners) > INSIDE_SHARE
        return np.asarray((inside & (self.ratings > self.ratings[:, None])).any(axis=1))


class Look(NamedTuple):
    window: Floats  # the corners of what was looked at
    found: Candidates
    old: bool = False  # it was carried over from an earlier frame


def merged(whole: Look, closer: list[Look]) -> Candidates:
    """The best first, without doubles."""
    looks = [whole, *closer]
    corners = np.concatenate([look.found.corners for look in looks])
    ratings = np.concatenate([look.found.ratings for look in looks])
    source = np.repeat(np.arange(len(looks)), [len(look.found) for look in looks])
    same = _doubles(corners, ratings - CLOSER_DISCOUNT * (source > 0))
    trust = np.array([1, *(CLOSER_WEIGHT for _ in closer)], float)
    trust[[look.old for look in looks]] = OLD_WEIGHT
    weights = same * np.exp(ratings) * trust[source]
    boxes = weights @ corners / weights.sum(axis=1, keepdims=True)

    by_look = np.stack([_rating(same & (source == n), ratings) for n in range(len(looks))], axis=1)
    saw = shares_inside(boxes, np.stack([look.window for look in looks]))[:, 1:] > 0.99
    # An old look may be from before the thing came.
    saw &= (by_look[:, 1:] > by_look[:, :1]) | ~np.array([look.old for look in closer], bool)
    up_close = (by_look[:, 1:] * saw).sum(axis=1) / np.maximum(saw.sum(axis=1), 1)
    shares = areas(boxes) / areas(whole.window)
    say = saw.any(axis=1) * np.interp(shares, *CLOSER_SAY)
    rating = by_look[:, 0] + say * (up_close - by_look[:, 0])
    rating += SMALL_PENALTY * np.log(shares / SMALL_SHARE).clip(max=0)
    return Candidates(boxes, rating)[rating > LOWEST_RATING].best_first()


def parts_among(found: Candidates) -> Mask:
    """And loose doubles. By colour alone, a likely box inside another may be a thing before it."""
    inside, sizes = shares_inside(found.corners, found.corners), areas(found.corners)
    lead = found.ratings - found.ratings[:, None]  # of each column's box over each row's
    needed = PART_RATING + PART_PENALTY * np.log(sizes / sizes[:, None])
    part = (inside > INSIDE_SHARE) & (found.ratings[:, None] < needed)
    loose = (inside.T > INSIDE_SHARE) & (inside > LOOSE_SHARE)
    double = overlaps(found.corners, found.corners) > NESTED_DOUBLE_OVERLAP
    double &= np.maximum(inside, inside.T) > INSIDE_SHARE
    return np.asarray((((part | loose) & (lead > CLEAR_LEAD)) | (double & (lead > 0))).any(axis=1))


def _doubles(corners: Floats, ratings: Floats) -> Mask:
    """A row for each box that no better one repeats, marking it and those that repeat it."""
    open_, rows = np.ones(len(corners), bool), list[Mask]()
    for row in np.argsort(-ratings, kind="stable"):
        if open_[row] and len(rows) < MAX_CANDIDATES:
            rows.append(overlaps(corners[row, None], corners)[0] > DOUBLE_OVERLAP)
            open_ &= ~rows[-1]
    return np.array(rows, bool).reshape(len(rows), len(corners))


def _rating(members: Mask, ratings: Floats) -> Floats:
    best = np.where(members, ratings, UNSEEN_RATING).max(axis=1, initial=UNSEEN_RATING)
    return np.asarray(best + AGREEMENT_BONUS * np.log(np.maximum(members.sum(axis=1), 1)))
