"""Tracks that move with every frame, and are corrected whenever the finder has looked."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from recall_core.arrays import Floats, Mask, Rgb
from recall_core.finders.objects.candidates import Candidates
from recall_core.finders.objects.finder import large_enough
from recall_core.vision.colours import colours_in
from recall_core.vision.corners import areas, box_at, cut_off, overlaps
from recall_core.vision.frame import Frame

MAX_MISSES = 3  # looks
MIN_OVERLAP = 0.25
MIN_COLOUR_MATCH = 0.5
DOUBLE_OVERLAP = 0.5
NEW_RATING_WEIGHT = 0.5
# A box that is found nearly where it was stays, so that its crop does and is not described again.
SAME_BOX = 0.85
SURE_RATING = 0.2  # a weaker box must be found twice before it costs the backbone any time
LEAST_IN_VIEW = 0.4
RATING_SAY = 0.3
# In the ranking, as ratings. By colour alone, a box inside a better one is mostly a part.
SHOWN_LEAD, MOVED_LEAD, CUT_OFF_LAG, NESTED_LAG, LEAST_WORTH = 0.3, 1.0, 0.5, 0.8, -0.7


@dataclass
class Track:
    id: int
    corners: Floats
    rating: float
    colours: Floats
    misses: int = 0
    motion: float = 0.0
    shown: bool = False
    sure: bool = True


class Tracks:
    def __init__(self, ids: Iterator[int]) -> None:
        self.all: list[Track] = []
        self._ids = ids

    @property
    def corners(self) -> Floats:
        return np.array([track.corners for track in self.all]).reshape(-1, 4)

    def move(self, corners: Floats, image: Rgb) -> None:
        """A track ends when it leaves the image, or when something else is in its box."""
        inside, in_view = _clipped(corners, image)
        kept = []
        for track, moved, visible in zip(self.all, inside, in_view, strict=True):
            if visible and colours_in(image, box_at(moved)) @ track.colours > MIN_COLOUR_MATCH:
                track.corners = moved
                kept.append(track)
        self.all = kept

    def correct(self, found: Candidates, image: Rgb, whole: bool) -> None:
        """`found` has been carried to `image`. It misses tracks only if the `whole` was fresh."""
        inside, in_view = _clipped(found.corners, image)
        found = Candidates(inside, found.ratings)[in_view]
        colours = [colours_in(image, box_at(corners)) for corners in found.corners]
        shared = overlaps(found.corners, self.corners)
        # Where boxes are nested, the likely one is to keep the id that someone may be teaching.
        worth = (shared > MIN_OVERLAP) * shared * np.outer(_odds(found.ratings), self._odds())
        pairs = zip(*scipy.optimize.linear_sum_assignment(worth, maximize=True), strict=True)
        matches = {row: column for row, column in pairs if worth[row, column]}
        seen = []
        for row, (corners, rating) in enumerate(zip(found.corners, found.ratings, strict=True)):
            if row not in matches:
                seen.append(Track(next(self._ids), corners, float(rating), colours[row]))
                seen[-1].sure = rating > SURE_RATING or not self.all
                continue
            track = self.all[matches[row]]
            if shared[row, matches[row]] < SAME_BOX:
                track.corners = corners
            track.rating += NEW_RATING_WEIGHT * (float(rating) - track.rating)
            track.colours, track.misses, track.sure = colours[row], 0, True
            seen.append(track)
        replaced = shared.max(axis=0, initial=0) > DOUBLE_OVERLAP
        for column in sorted(set(range(len(self.all))) - set(matches.values())):
            track = self.all[column]
            track.misses += whole
            if track.sure and track.misses < MAX_MISSES and not replaced[column]:
                seen.append(track)
        self.all = seen

    def best(self, count: int, frame: Frame) -> tuple[list[Track], int]:
        """With how many are left over. One that was among them has a lead, so they stay steady."""
        sure = [track for track in self.all if track.sure]
        corners = np.array([track.corners for track in sure]).reshape(-1, 4)
        nested = Candidates(corners, np.array([track.rating for track in sure])).nested()
        nested &= frame.depth is None
        at_edge = cut_off(corners, frame.image.shape[1::-1])
        worths = {
            track.id: track.rating + SHOWN_LEAD * track.shown - NESTED_LAG * inside
            for track, inside in zip(sure, nested, strict=True)
        }
        ranked = [track for track in sure if worths[track.id] > LEAST_WORTH]
        for track, cut in zip(sure, at_edge, strict=True):
            worths[track.id] += MOVED_LEAD * track.motion - CUT_OFF_LAG * cut
        ranked.sort(key=lambda track: -worths[track.id])
        for track in sure:
            track.shown = False
        for track in ranked[:count]:
            track.shown = True
        return ranked[:count], len(ranked[count:])

    def _odds(self) -> Floats:
        return _odds(np.array([track.rating for track in self.all]))


def _odds(ratings: Floats) -> Floats:
    return np.asarray(np.exp(RATING_SAY * ratings))


def _clipped(corners: Floats, image: Rgb) -> tuple[Floats, Mask]:
    """The boxes within the image, and whether enough is left of each."""
    inside = corners.clip(0, np.tile(image.shape[1::-1], 2))
    return inside, large_enough(inside) & (areas(inside) > LEAST_IN_VIEW * areas(corners))
