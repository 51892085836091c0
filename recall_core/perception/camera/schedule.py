"""The one schedule of all work on pixels: where the finder looks, and what is described."""

import itertools
import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from recall_core.arrays import Floats, Mask, Rgb
from recall_core.geometry.boxes import Box, box_at, corners_of
from recall_core.perception.camera.appearance import View
from recall_core.perception.camera.flow import Flow
from recall_core.perception.camera.tracker import Moment, Track, Tracker
from recall_core.perception.finders.base import Finder, FinderSettings, Look
from recall_core.perception.objects import Objects
from recall_core.perception.settings import Scheduling

WHOLE = 0  # the number of the window that is the whole frame


@dataclass
class LookJob:
    """One pass of the finder. Any thread may run it."""

    schedule: "Schedule"
    moment: Moment
    settings: FinderSettings
    window: int
    looks: dict[int, Look]  # by window; its own is added
    found: Objects | None = None

    def run(self) -> None:
        finder, frame = self.schedule.finder, self.moment.frame
        window = finder.windows(frame.image)[self.window]
        seen = finder.find(frame, window, self.settings)
        self.looks[self.window] = Look(corners_of([window])[0], seen)
        # Carried boxes are no match for the finder's own, so a closer look waits for the whole.
        if not self.looks[WHOLE].old:
            self.found = finder.merge(frame, [self.looks[n] for n in sorted(self.looks)])


@dataclass
class DescribeJob:
    """One pass of the backbone. Any thread may run it."""

    schedule: "Schedule"
    image: Rgb
    views: list[View]
    outlines: list[tuple[Box, Mask | None]]
    features: Floats | None = None

    def run(self, describe: Callable[[list[Rgb]], Floats]) -> None:
        self.features = describe([self.schedule.finder.crop(self.image, *o) for o in self.outlines])


class _Kept(NamedTuple):
    look: Look
    taken_at: int  # steps of the flow
    carried_to: int


class Schedule:
    """For one crop mode. A view that does not change is looked at, and described, only once."""

    def __init__(self, finder: Finder, tracker: Tracker) -> None:
        self.finder, self.tracker = finder, tracker
        self.wanted: set[int] = set()  # tracks that a goal is waiting for
        self._kept: dict[int, _Kept] = {}  # by window
        self._wholes_in_a_row, self._had_depth = 0, False
        # Whoever keeps evidence by these keys may outlive us.
        self._keys = itertools.count(random.SystemRandom().randrange(1, 2**62))

    @property
    def has_looked(self) -> bool:
        """Since the last cut to another scene."""
        return WHOLE in self._kept and self.tracker.flow.reaches(self._kept[WHOLE].carried_to)

    def next_look(
        self, moment: Moment, settings: FinderSettings, teaching: bool = False
    ) -> LookJob | None:
        """Mostly the whole frame, with the closer looks in between.

        A teach gets a view of a moving object from each look at the whole, so the others wait.
        """
        flow, has_depth = self.tracker.flow, moment.frame.depth is not None
        if (has_depth and not self._had_depth) or not self.finder.has_network:
            self._kept = {}
        self._had_depth |= has_depth  # it may start after the colour
        self._kept = {
            n: _carried(kept, flow)
            for n, kept in self._kept.items()
            if flow.reaches(kept.carried_to)
        }
        windows = range(len(self.finder.windows(moment.frame.image)))
        taken = [self._kept[n].taken_at if n in self._kept else -1 for n in windows]
        if not (due := [n for n in windows if taken[n] != moment.step]):
            return None
        window = min(due, key=lambda n: (n == WHOLE, taken[n]))
        if WHOLE in due and (
            teaching or self._wholes_in_a_row < Scheduling.WHOLES_IN_A_ROW or taken[WHOLE] < 0
        ):
            window = WHOLE
        self._wholes_in_a_row = self._wholes_in_a_row + 1 if window == WHOLE else 0
        looks = {n: kept.look._replace(old=n in due) for n, kept in self._kept.items()}
        return LookJob(self, moment, settings, window, looks)

    def looked(self, job: LookJob) -> None:
        step, look = job.moment.step, job.looks.get(job.window)
        if look and not look.old and self.tracker.flow.reaches(step):
            self._kept[job.window] = _Kept(look, step, step)
            if job.found is not None:
                self.tracker.correct(job.found, job.moment)

    def candidates(self, max_objects: int) -> list[Track]:
        """The tracks that are described, and passed on. What moves comes earlier."""
        if not self.finder.has_network:
            return self.tracker.visible[:max_objects]
        tracks = sorted(self.tracker.visible, key=lambda track: -track.rating - track.motion)
        wholes = [track for track in tracks if not track.part][:max_objects]
        return [t for rank, t in enumerate(tracks) if rank < Scheduling.DESCRIBED or t in wholes]

    def next_crops(
        self, image: Rgb, count: int, max_objects: int, teaching: bool, now: float
    ) -> DescribeJob | None:
        tracks = self._due(max_objects, teaching, now)
        if teaching and count == 1 and self.finder.has_network:
            # Around a moving hand some box is always new, and a slow backbone has no time for it.
            tracks = [track for track in tracks if track.id in self.wanted]
        if not (tracks := tracks[:count]):
            return None
        views = []
        for track in tracks:
            thumbnail, frame = self.tracker.thumbnail(track.corners), self.tracker.frames
            track.next_view = View(next(self._keys), track.corners, thumbnail, now, frame)
            views.append(track.next_view)
            self.wanted.discard(track.id)
        return DescribeJob(self, image, views, [(box_at(t.corners), t.mask) for t in tracks])

    def described(self, job: DescribeJob) -> None:
        """Features count only for a track whose pixels have not changed meanwhile."""
        for track in self.tracker.tracks:
            view, track.next_view = track.next_view, None
            if view in job.views and job.features is not None:
                assert view is not None
                view.features = job.features[job.views.index(view)]
                view.appearance = track.view.appearance if track.view else view.key
                track.view = view

    def _due(self, max_objects: int, teaching: bool, now: float) -> list[Track]:
        """What a goal waits for, then what is new, then what has changed most and waited longest.

        During a teach, only the first and new whole objects may take the backbone from it.
        """
        tracks = self.candidates(max_objects)
        stale = {
            track: view.change + Scheduling.CHANGE_PER_SECOND * (now - view.cut_at)
            for track in tracks
            if (view := track.view)
            and not (view.same and box_at(view.corners) == box_at(track.corners))
        }
        wanted = [track for track in stale if track.id in self.wanted]
        new = sorted((track for track in tracks if not track.view), key=lambda track: track.part)
        if teaching:
            return wanted + [track for track in new if not track.part]
        return wanted + new + sorted(stale.keys() - wanted, key=lambda t: (-stale[t], t.id))


def _carried(kept: _Kept, flow: Flow) -> _Kept:
    window, found, _ = kept.look
    corners: Floats = flow.carry(np.vstack([window, found.corners]), kept.carried_to)
    return _Kept(Look(corners[0], replace(found, corners=corners[1:])), kept.taken_at, flow.step)
