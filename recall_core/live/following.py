"""Tracks that move with every frame, and are corrected whenever the finder has looked."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from recall_core.arrays import Floats, Mask, Rgb
from recall_core.geometry.boxes import areas, box_at, cut_off, overlaps
from recall_core.geometry.frame import Frame
from recall_core.live.handled import HANDLED_MOTION, AsFound, unshrunk
from recall_core.perception.camera.colours import colours_in
from recall_core.perception.finders.objects.candidates import Candidates
from recall_core.perception.finders.objects.finder import large_enough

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
LOOK_ALIKE = 0.5  # the overlap that it counts as, between handled things of one size
# In the ranking, as ratings. By colour alone, a box inside a better one is mostly a part.
SHOWN_LEAD, MOVED_LEAD, CUT_OFF_LAG, NESTED_LAG, LEAST_WORTH = 0.3, 1.0, 0.5, 0.8, -0.7


@dataclass(eq=False)
class Track:
    id: int
    corners: Floats
    rating: float
    colours: Floats
    misses: int = 0
    motion: float = 0.0
    shown: bool = False
    sure: bool = True
    as_found: AsFound | None = None  # by the last look at the whole frame

    @property
    def handled(self) -> bool:
        return bool(self.as_found and max(self.motion, self.as_found.motion) > HANDLED_MOTION)


class Tracks:
    def __init__(self, ids: Iterator[int]) -> None:
        self.all: list[Track] = []
        self._astray: list[Track] = []  # handled ones whose boxes have lost them
        self._ids = ids

    @property
    def corners(self) -> Floats:
        return _corners(self.all)

    def clear(self) -> None:
        self.all, self._astray = [], []

    def move(self, corners: Floats, image: Rgb) -> None:
        """A track ends when it leaves the image, or when something else is in its box."""
        handled = np.array([track.handled for track in self.all], bool)
        inside, in_view = _clipped(unshrunk(self.corners, corners, handled), image)
        kept = []
        for track, moved, visible in zip(self.all, inside, in_view, strict=True):
            if not visible:
                continue
            if colours_in(image, box_at(moved)) @ track.colours > MIN_COLOUR_MATCH:
                track.corners = moved
                kept.append(track)
            elif track.handled:
                self._astray.append(track)
        self.all = kept

    def correct(self, found: Candidates, as_found: list[AsFound], image: Rgb) -> None:
        """After a look at the whole frame. `found` has been carried to `image`."""
        found, in_view = _visible(found, image)
        as_found = list(itertools.compress(as_found, in_view))
        tracks = self.all + self._astray
        shared = overlaps(found.corners, _corners(tracks))
        shared[:, len(self.all) :] = 0
        alike = _with_look_alikes(shared, as_found, tracks)
        seen = self._renewed(found, _matches(found, tracks, alike), image)
        for track, own in zip(seen, as_found, strict=True):
            track.motion = track.motion if track.as_found else own.motion
            track.as_found = own
        unseen = _lasting(tracks, seen, shared, missed=True)
        self._astray = [track for track in unseen if track in self._astray]
        self.all = seen + [track for track in unseen if track not in self._astray]

    def refine(self, found: Candidates, image: Rgb, whole_is_fresh: bool) -> None:
        """After a closer look. It has no say about handled things, which may be anywhere by now."""
        found, _ = _visible(found, image)
        handled = [track for track in self.all if track.handled]
        found = found[overlaps(found.corners, _corners(handled)).max(1, initial=0) < MIN_OVERLAP]
        tracks = [track for track in self.all if not track.handled]
        shared = overlaps(found.corners, _corners(tracks))
        seen = self._renewed(found, _matches(found, tracks, shared), image)
        self.all = seen + _lasting(tracks, seen, shared, missed=whole_is_fresh) + handled

    def _renewed(self, found: Candidates, matches: dict[int, Track], image: Rgb) -> list[Track]:
        """A track for each box."""
        seen = []
        for row, (corners, rating) in enumerate(zip(found.corners, found.ratings, strict=True)):
            colours = colours_in(image, box_at(corners))
            if (track := matches.get(row)) is None:
                sure = rating > SURE_RATING or not self.all
                seen.append(Track(next(self._ids), corners, float(rating), colours, sure=sure))
                continue
            if box_at(corners).overlap(box_at(track.corners)) < SAME_BOX:
                track.corners = corners
            track.rating += NEW_RATING_WEIGHT * (float(rating) - track.rating)
            track.colours, track.misses, track.sure = colours, 0, True
            seen.append(track)
        return seen

    def best(self, count: int, frame: Frame) -> tuple[list[Track], int]:
        """With how many are left over. One that was among them has a lead, so they stay steady."""
        sure = [track for track in self.all if track.sure]
        corners = _corners(sure)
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


def _corners(tracks: list[Track]) -> Floats:
    return np.array([track.corners for track in tracks]).reshape(-1, 4)


def _with_look_alikes(shared: Floats, as_found: list[AsFound], tracks: list[Track]) -> Floats:
    """A handled thing is known again by its colours and size, more than by its carried box."""
    shared = shared.copy()
    for column, track in enumerate(tracks):
        if track.handled and (was := track.as_found):
            for row, now in enumerate(as_found):
                alike = LOOK_ALIKE * (now.handled and was.may_be(now))
                shared[row, column] = max(shared[row, column], alike) * was.size_match(now)
    return shared


def _matches(found: Candidates, tracks: list[Track], shared: Floats) -> dict[int, Track]:
    # Where boxes are nested, the likely one is to keep the id that someone may be teaching.
    odds = np.outer(_odds(found.ratings), _odds(np.array([track.rating for track in tracks])))
    worth = (shared > MIN_OVERLAP) * shared * odds
    pairs = zip(*scipy.optimize.linear_sum_assignment(worth, maximize=True), strict=True)
    return {row: tracks[column] for row, column in pairs if worth[row, column]}


def _lasting(tracks: list[Track], seen: list[Track], shared: Floats, missed: bool) -> list[Track]:
    """Of the tracks that were not seen, those that get another chance."""
    replaced = shared.max(axis=0, initial=0) > DOUBLE_OVERLAP
    unseen = [track for track in itertools.compress(tracks, ~replaced) if track not in seen]
    for track in unseen:
        track.misses += missed
    return [track for track in unseen if track.sure and track.misses < MAX_MISSES]


def _odds(ratings: Floats) -> Floats:
    return np.asarray(np.exp(RATING_SAY * ratings))


def _clipped(corners: Floats, image: Rgb) -> tuple[Floats, Mask]:
    """The boxes within the image, and whether enough is left of each."""
    inside = corners.clip(0, np.tile(image.shape[1::-1], 2))
    return inside, large_enough(inside) & (areas(inside) > LEAST_IN_VIEW * areas(corners))


def _visible(found: Candidates, image: Rgb) -> tuple[Candidates, Mask]:
    inside, in_view = _clipped(found.corners, image)
    return Candidates(inside, found.ratings)[in_view], in_view
