"""From one frame to its objects: where each is, which track it is, and its crop."""

import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from scipy.special import expit

from recall_core.arrays import Floats, Rgb
from recall_core.geometry.boxes import Box, box_at
from recall_core.geometry.frame import Frame
from recall_core.live.background import Background
from recall_core.live.following import Track
from recall_core.live.handled import AsFound
from recall_core.live.lookout import Lookout
from recall_core.live.tracking import CENTRE_TRACK, Tracker
from recall_core.perception.finders.base import Finder, FinderSettings, Proposal
from recall_core.perception.finders.center import Center
from recall_core.perception.finders.objects.finder import ObjectFinder
from recall_core.perception.finders.registry import FINDERS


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
    cut_from: AsFound | None = None  # instead of the present frame


def track_ids() -> Iterator[int]:
    """The nodes behind the camera remember tracks, so an id must not be used twice."""
    return itertools.count(CENTRE_TRACK + 1)


class SceneReader:
    def __init__(
        self,
        object_finder: Callable[[], ObjectFinder] = ObjectFinder,
        background: Background = Background(),
        ids: Iterator[int] | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`object_finder` is called when its mode is first used, and looks in the `background`."""
        self._object_finder, self._background, self._clock = object_finder, background, clock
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
            followed, over_limit = self._carried(finder, frame, settings)
        else:
            followed, over_limit = self._found_now(finder, frame, settings)
        detections = [_detection(finder, frame, each) for each in followed]
        if any(each.position is None and frame.beyond_lens(each.box) for each in detections):
            problems.append(
                "an object lies beyond the range of camera_info's distortion model, so it has no "
                "position; calibrate with views that reach the image's corners"
            )
        return Scene(detections, finder.tracked, problems, over_limit)

    def interrupt(self) -> None:
        """The background may have dropped a job."""
        self.lookout = None

    def _found_now(
        self, finder: Finder, frame: Frame, settings: FinderSettings
    ) -> tuple[list[_Followed], int]:
        found = finder.find(frame, settings)
        best = found[: settings.max_objects]
        boxes = [proposal.box for proposal in best]
        ids = self._tracker.update(frame.image, boxes) if finder.tracked else [CENTRE_TRACK]
        return list(map(_Followed, best, ids)), len(found) - len(best)

    def _carried(
        self, finder: ObjectFinder, frame: Frame, settings: FinderSettings
    ) -> tuple[list[_Followed], int]:
        lookout = self.lookout = self.lookout or Lookout(finder, self._ids, self._background)
        lookout.follow(frame, self._clock())
        best, over_limit = lookout.tracks.best(settings.max_objects, frame)
        return list(map(_as_followed, best)), over_limit


def _as_followed(track: Track) -> _Followed:
    proposal = Proposal(box_at(track.corners), None, float(expit(track.rating)))
    return _Followed(proposal, track.id, track.motion, track.as_found if track.handled else None)


def _detection(finder: Finder, frame: Frame, followed: _Followed) -> Detection:
    proposal, track_id, motion, cut_from = followed
    box, mask, likelihood = proposal
    position = frame.position(box, mask)
    size = None if position is None else frame.size(box, mask, float(position[2]))
    if cut_from:
        crop = finder.crop(cut_from.image, proposal._replace(box=cut_from.box))
    else:
        crop = finder.crop(frame.image, proposal)
    return Detection(box, track_id, position, crop, size, likelihood, motion)
