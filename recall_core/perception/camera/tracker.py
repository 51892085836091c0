"""Boxes follow the optical flow, and are corrected whenever the finder has looked."""

import itertools
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from recall_core.arrays import Floats, Mask, Rgb
from recall_core.geometry.boxes import Box, areas, box_at, centres, overlaps, sides
from recall_core.geometry.frame import Frame
from recall_core.perception.camera.appearance import View, colours_of, patch_of, thumbnail_of
from recall_core.perception.camera.flow import Flow
from recall_core.perception.camera.motion import moved, shares_moved
from recall_core.perception.objects import Objects
from recall_core.perception.settings import Change, Motion, Tracking

CENTRE_TRACK = 1  # the centre crop is a place, not an object, and always has this id


def track_ids() -> Iterator[int]:
    """They begin where the clock says, so that a restart does not repeat those just given."""
    return itertools.count(100_000 + int(10 * time.time()) % 800_000)


class Moment(NamedTuple):
    """A frame, with what the tracker knew of it."""

    frame: Frame
    step: int
    picture: Rgb
    moved: Mask | None  # its cells, if the camera was at rest


@dataclass(eq=False)
class Track:
    corners: Floats
    # As the finder last saw it.
    frame: Frame
    box: Box
    rating: float
    part: bool
    mask: Mask | None
    colours: Floats
    moved: float
    id: int = 0
    motion: float = 0.0  # `moved`, lately
    misses: int = 0
    hidden: bool = False  # something else is in its box
    view: View | None = None  # the newest that is described, while its pixels are much the same
    next_view: View | None = None  # in the backbone

    @property
    def moving(self) -> bool:
        """The flow follows the surface of a thing that is turned, so its box slides off it."""
        return max(self.motion, self.moved) > Motion.MOVING


class Tracker:
    def __init__(self, ids: Iterator[int], tracked: bool = True) -> None:
        """Unless `tracked`, its one track is a fixed place."""
        self.flow, self.tracks, self.frames = Flow(tracked), list[Track](), 0
        self._ids, self._tracked = ids if tracked else itertools.repeat(CENTRE_TRACK), tracked
        self._earlier = math.inf, self.flow.picture  # to tell what moves, with its time
        self._moved: Mask | None = None

    @property
    def visible(self) -> list[Track]:
        """In the finder's order."""
        return [track for track in self.tracks if not (track.misses or track.hidden)]

    def advance(self, frame: Frame, now: float) -> Moment:
        """Bring the tracks to the next frame."""
        before, self.frames = self.flow.step, self.frames + 1
        self.flow.advance(frame.image)
        if not self.flow.reaches(before):
            self.tracks, self._earlier, self._moved = [], (now, self.flow.picture), None
        elif self.flow.step != before:
            views = [v for track in self.tracks for v in (track.view, track.next_view) if v]
            for view, corners in zip(views, self.flow.carry(_corners(views), before), strict=True):
                view.corners = corners
            self.tracks = self._carried(self.tracks, before)
            for track in self.tracks:
                if not track.misses:
                    self._check_views(track)
        if self._tracked and now - self._earlier[0] >= Motion.INTERVAL:
            self._note_motion(now)
        return Moment(frame, self.flow.step, self.flow.picture, self._moved)

    def correct(self, found: Objects, then: Moment) -> None:
        """With all that the finder saw at that moment, which the flow must still reach."""
        moved = self._shares(then.moved, found.corners)
        columns = found.corners, found.ratings.tolist(), found.parts, found.masks, moved
        seen = [
            Track(
                at, then.frame, box_at(at), rating, part, mask, self._colours(then.picture, at), m
            )
            for at, rating, part, mask, m in zip(*columns, strict=True)
        ]
        seen = self._carried(seen, then.step)
        matches = self._matches(seen, self.tracks)
        for track in seen:
            if old := matches.get(track):
                track.id, track.motion = old.id, old.motion
                track.view, track.next_view = old.view, old.next_view
                self._check_views(track)
            else:
                track.id, track.motion = next(self._ids), track.moved
        missed = [track for track in self.tracks if track not in matches.values()]
        for track in missed:
            track.misses += 1
        self.tracks = seen + [track for track in missed if track.misses <= Tracking.MAX_MISSES]

    def thumbnail(self, corners: Floats) -> Floats:
        return thumbnail_of(patch_of(self.flow.picture, corners, self.flow.size))

    def _colours(self, picture: Rgb, corners: Floats) -> Floats:
        return colours_of(patch_of(picture, corners, self.flow.size))

    def _carried(self, tracks: list[Track], step: int) -> list[Track]:
        """From that step to the present one, without those that leave the image."""
        if step == self.flow.step:
            return tracks
        before, moving = _corners(tracks), np.array([track.moving for track in tracks], bool)
        carried = self.flow.carry(before, step)
        carried[moving] = _resized(carried, sides(before))[moving]
        inside = carried.clip(0, np.tile(self.flow.size, 2))
        in_view = areas(inside) > Tracking.LEAST_IN_VIEW * areas(carried)
        in_view &= (sides(inside) >= 2).all(axis=1)
        kept = list(itertools.compress(tracks, in_view))
        for track, corners in zip(kept, inside[in_view], strict=True):
            track.corners = corners
            if self._tracked and not track.misses:
                match = self._colours(self.flow.picture, corners) @ track.colours
                track.hidden = bool(match < Tracking.MIN_COLOUR_MATCH)
        return kept

    def _check_views(self, track: Track) -> None:
        """A view counts no longer once its pixels, or its box, have become others."""

        def checked(view: View | None) -> View | None:
            if (
                view is None
                or box_at(view.corners).overlap(box_at(track.corners)) < Change.SAME_BOX
            ):
                return None
            view.compare(self.thumbnail(view.corners), self.frames)
            return view if view.change < Change.OTHER_OBJECT else None

        track.view, track.next_view = checked(track.view), checked(track.next_view)

    def _matches(self, seen: list[Track], earlier: list[Track]) -> dict[Track, Track]:
        """By place and by colour."""
        if not (self._tracked and seen and earlier):
            return dict(zip(seen, earlier, strict=False))
        here, there = _corners(seen), _corners(earlier)
        wide = (_resized(corners, Tracking.WIDER * sides(corners)) for corners in (here, there))
        colours = np.inner([track.colours for track in seen], [track.colours for track in earlier])
        affinity = (overlaps(here, there) + overlaps(*wide)) / 2 * colours
        affinity /= [1 + Tracking.MISS_PENALTY * track.misses for track in earlier]
        affinity *= (affinity >= Tracking.MIN_AFFINITY) & (colours >= Tracking.MIN_COLOUR_MATCH)
        # Where boxes are nested, the likely one is to keep the id that someone may be teaching.
        worth = affinity * np.outer(_odds(seen), _odds(earlier))
        pairs = zip(*scipy.optimize.linear_sum_assignment(worth, maximize=True), strict=True)
        return {seen[row]: earlier[column] for row, column in pairs if worth[row, column]}

    def _note_motion(self, now: float) -> None:
        (then, earlier), picture = self._earlier, self.flow.picture
        self._earlier = now, picture
        self._moved = None if earlier is picture else moved(earlier, picture)
        shares = self._shares(self._moved, _corners(self.tracks))
        weight = 1 - math.exp((then - now) / Motion.MEMORY)
        for track, share in zip(self.tracks, shares, strict=True):
            track.motion += weight * (share - track.motion)

    def _shares(self, cells: Mask | None, corners: Floats) -> list[float]:
        if cells is None:
            return [0.0] * len(corners)
        return list(shares_moved(cells, corners, *self.flow.size).tolist())


def _corners(boxed: list[Track] | list[View]) -> Floats:
    return np.array([each.corners for each in boxed]).reshape(-1, 4)


def _resized(corners: Floats, extents: Floats) -> Floats:
    return np.hstack([centres(corners) - extents / 2, centres(corners) + extents / 2])


def _odds(tracks: list[Track]) -> Floats:
    return np.exp([Tracking.RATING_SAY * track.rating for track in tracks])
