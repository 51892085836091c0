"""The finder looks beside the frames, and what it found is carried to the present one."""

import math
from collections.abc import Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from recall_core.arrays import Mask, Rgb
from recall_core.geometry.boxes import areas
from recall_core.geometry.frame import Frame
from recall_core.live.background import Background
from recall_core.live.following import Tracks
from recall_core.live.handled import HANDLED_MOTION, Looked, unshrunk
from recall_core.live.patience import Patience
from recall_core.perception.camera.change import moved
from recall_core.perception.camera.flow import Flow
from recall_core.perception.finders.objects.candidates import Candidates, Look
from recall_core.perception.finders.objects.finder import ObjectFinder, sifted, windows_of

MOTION_INTERVAL = 0.3  # seconds between the two pictures that are compared
MOTION_MEMORY = 1.5  # seconds
WHOLES_IN_A_ROW = 2
SMALL_SHARE = 0.04  # of a closer look's window
FIRST_WAIT = 5.0
WHOLE = 0  # the number of the window that is the whole frame


@dataclass(frozen=True)
class _Kept:
    look: Look
    taken_at: int  # steps of the flow
    carried_to: int


class _Pending(NamedTuple):
    window: int
    step: int
    looked: Looked
    result: Future[tuple[Look, Candidates]]


class Lookout:
    def __init__(self, finder: ObjectFinder, ids: Iterator[int], background: Background) -> None:
        self.tracks, self.looks = Tracks(ids), 0
        self.finder, self._background = finder, background
        self._flow, self._patience = Flow(), Patience(background.superseded)
        self._kept: dict[int, _Kept] = {}  # by window
        self._pending: _Pending | None = None
        self._wholes_in_a_row, self._had_depth = 0, False
        self._earlier: tuple[float, Rgb] | None = None
        self._moved: Mask | None = None

    def follow(self, frame: Frame, now: float) -> None:
        """Bring `tracks` to this frame."""
        before = self._flow.step
        self._flow.advance(frame.image)
        if not self._flow.reaches(before):
            self.tracks.clear()
            self._kept, self._earlier, self._moved = {}, None, None
        elif self._flow.step != before:
            self.tracks.move(self._flow.carry(self.tracks.corners, before), frame.image)
        if frame.depth is not None and not self._had_depth:  # it may start after the colour
            self._kept, self._had_depth = {}, True
        # In a new scene there is nothing to carry, so the first look is worth its time.
        for _ in range(2):  # the one under way may be of the old scene
            if WHOLE not in self._kept:
                self._look(frame, FIRST_WAIT)
        self._patience.wait(partial(self._look, frame))
        self._note_motion(frame.image, now)

    def _look(self, frame: Frame, seconds: float) -> bool:
        """Keep the finder busy. True once it has seen the whole of this view."""
        if not self._pending:
            self._start_look(frame)
        if self._pending and wait([self._pending.result], seconds).done:
            self._take_look(frame.image)
            self._start_look(frame)
        return WHOLE in self._kept and self._kept[WHOLE].taken_at == self._flow.step

    def _next_window(self, count: int) -> int | None:
        """Mostly the whole frame, with the closer looks in between; none twice at one view."""
        taken = [self._kept[n].taken_at if n in self._kept else -1 for n in range(count)]
        due = [window for window in range(count) if taken[window] != self._flow.step]
        may_wait = WHOLE in self._kept and self._patience.hurried
        if WHOLE in due and (self._wholes_in_a_row < WHOLES_IN_A_ROW or not may_wait):
            return WHOLE
        if not due:  # but for tracks that are yet to be confirmed or dropped
            return WHOLE if any(track.misses for track in self.tracks.all) else None
        return min(due, key=lambda window: (window == WHOLE, taken[window]))

    def _start_look(self, frame: Frame) -> None:
        windows, step = windows_of(frame.image), self._flow.step
        self._kept = {
            n: self._carried(kept, closer=n != WHOLE)
            for n, kept in self._kept.items()
            if self._flow.reaches(kept.carried_to)
        }
        if (window := self._next_window(len(windows))) is None:
            return
        looks = {n: kept.look._replace(old=kept.taken_at != step) for n, kept in self._kept.items()}

        def look() -> tuple[Look, Candidates]:
            looks[window] = self.finder.look(frame.image, windows[window])
            return looks[window], sifted([looks[n] for n in sorted(looks)], frame)

        looked = Looked(frame.image, self._moved)
        self._pending = _Pending(window, step, looked, self._background.started(look))
        self._wholes_in_a_row = self._wholes_in_a_row + 1 if window == WHOLE else 0

    def _take_look(self, image: Rgb) -> None:
        assert self._pending
        (window, step, looked, future), self._pending = self._pending, None
        look, found = future.result()
        self.looks += 1
        if not self._flow.reaches(step):
            return
        self._kept[window] = _Kept(look, step, step)
        handled = looked.motions(found.corners) > HANDLED_MOTION
        corners = unshrunk(found.corners, self._flow.carry(found.corners, step), handled)
        carried = Candidates(corners, found.ratings)
        if window == WHOLE:
            self.tracks.correct(carried, looked.as_found(found.corners), image)
        else:
            fresh = WHOLE in self._kept and self._kept[WHOLE].taken_at == step
            self.tracks.refine(carried[~handled], image, whole_is_fresh=fresh)

    def _carried(self, kept: _Kept, closer: bool) -> _Kept:
        if kept.carried_to == self._flow.step:
            return kept
        window, found, _ = kept.look
        if closer:
            # A newer look at the whole knows the larger things better.
            found = found[areas(found.corners) < SMALL_SHARE * areas(window)]
        corners = self._flow.carry(np.vstack([window, found.corners]), kept.carried_to)
        look = Look(corners[0], Candidates(corners[1:], found.ratings))
        return _Kept(look, kept.taken_at, self._flow.step)

    def _note_motion(self, image: Rgb, now: float) -> None:
        grey = self._flow.grey
        assert grey is not None
        then, earlier = self._earlier = self._earlier or (now, grey)
        if now - then < MOTION_INTERVAL:
            return
        self._earlier = now, grey
        self._moved = None if earlier is grey else moved(earlier, grey)
        shares = Looked(image, self._moved).motions(self.tracks.corners)
        weight = 1 - math.exp((then - now) / MOTION_MEMORY)
        for track, share in zip(self.tracks.all, shares.tolist(), strict=True):
            track.motion += weight * (share - track.motion)
