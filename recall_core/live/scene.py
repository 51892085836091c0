"""From one frame to its objects: where each is, which track it is, and its crop."""

import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from scipy.special import expit

from recall_core.arrays import Floats, Rgb
from recall_core.finders.base import Finder, FinderSettings, Proposal
from recall_core.finders.center import Center
from recall_core.finders.objects.finder import ObjectFinder
from recall_core.finders.registry import FINDERS
from recall_core.live.background import Launch, at_once
from recall_core.live.lookout import Lookout
from recall_core.live.tracking import CENTRE_TRACK, Tracker
from recall_core.vision.corners import box_at
from recall_core.vision.frame import Frame
from recall_core.vision.geometry import Box


@dataclass(frozen=True)
class Detection:
    box: Box
    track_id: int
    position: Floats | None
    crop: Rgb
    size: Floats | None
    likelihood: float
    motion: float


@dataclass(frozen=True)
class Scene:
    detections: list[Detection]
    tracked: bool
    problems: list[str]
    over_limit: int  # the objects past `max_objects`


class _Followed(NamedTuple):
    proposal: Proposal
    track_id: int
    motion: float = 0.0


def track_ids() -> Iterator[int]:
    """The nodes behind the camera remember tracks, so an id must not be used twice."""
    return itertools.count(CENTRE_TRACK + 1)


class SceneReader:
    def __init__(
        self,
        object_finder: Callable[[], ObjectFinder] = ObjectFinder,
        launch: Launch = at_once,
        ids: Iterator[int] | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`object_finder` is called when its mode is first used, and `launch` runs its looks."""
        self._object_finder, self._launch, self._clock = object_finder, launch, clock
        self._ids = ids or track_ids()
        self._tracker = Tracker(self._ids)
        self._finders: dict[str, Finder] = {}
        self.lookout: Lookout | None = None

    def read(self, frame: Frame, mode: str, settings: FinderSettings = FinderSettings()) -> Scene:
        frame, problems = frame.aligned()
        if "depth" in FINDERS[mode].needs:
            near, far = settings.depth_range
            if frame.depth is None:
                problems.append(f"crop_mode {mode} needs depth; using the centre crop")
                mode = Center.name
            elif not ((frame.depth > near) & (frame.depth <= far)).any():
                problems.append("no depth reading lies between min_depth and max_depth")
        if mode not in self._finders:
            make = self._object_finder if mode == ObjectFinder.name else FINDERS[mode]
            self._finders[mode] = make()
        finder = self._finders[mode]
        if isinstance(finder, ObjectFinder):
            followed, count = self._carried(finder, frame, settings)
        else:
            followed, count = self._found_now(finder, frame, settings)
        detections = [_detection(finder, frame, *each) for each in followed]
        return Scene(detections, finder.tracked, problems, count - len(followed))

    def interrupt(self) -> None:
        """`launch` may have dropped a job."""
        self.lookout = None

    def _found_now(
        self, finder: Finder, frame: Frame, settings: FinderSettings
    ) -> tuple[list[_Followed], int]:
        found = finder.find(frame, settings)
        best = found[: settings.max_objects]
        boxes = [proposal.box for proposal in best]
        ids = self._tracker.update(frame.image, boxes) if finder.tracked else [CENTRE_TRACK]
        return list(map(_Followed, best, ids)), len(found)

    def _carried(
        self, finder: ObjectFinder, frame: Frame, settings: FinderSettings
    ) -> tuple[list[_Followed], int]:
        lookout = self.lookout = self.lookout or Lookout(finder, self._ids, self._launch)
        lookout.follow(frame, self._clock())
        followed = [
            _Followed(Proposal(box_at(t.corners), None, float(expit(t.rating))), t.id, t.motion)
            for t in lookout.tracks.best(settings.max_objects)
        ]
        return followed, len(lookout.tracks.all)


def _detection(
    finder: Finder, frame: Frame, proposal: Proposal, track_id: int, motion: float
) -> Detection:
    box, mask, likelihood = proposal
    position = frame.position(box, mask)
    size = None if position is None else frame.size(box, mask, float(position[2]))
    crop = finder.crop(frame.image, proposal)
    return Detection(box, track_id, position, crop, size, likelihood, motion)
