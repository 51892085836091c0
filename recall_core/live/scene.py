"""From one frame to its objects: where each is, which track it is, and its crop."""

from dataclasses import dataclass

from recall_core.arrays import Floats, Rgb
from recall_core.finders.base import Finder, FinderSettings
from recall_core.finders.center import Center
from recall_core.finders.registry import FINDERS
from recall_core.live.tracking import CENTRE_TRACK, Tracker
from recall_core.vision.frame import Frame
from recall_core.vision.geometry import Box


@dataclass(frozen=True)
class Detection:
    box: Box
    track_id: int
    position: Floats | None
    crop: Rgb


@dataclass(frozen=True)
class Scene:
    detections: list[Detection]
    tracked: bool
    problems: list[str]


class SceneReader:
    def __init__(self) -> None:
        self._tracker = Tracker()
        self._finders: dict[str, Finder] = {}  # made on first use, as one may load a network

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
            self._finders[mode] = FINDERS[mode]()
        finder = self._finders[mode]
        found = finder.find(frame, settings)[: settings.max_objects]
        boxes = [proposal.box for proposal in found]
        ids = self._tracker.update(frame.image, boxes) if finder.tracked else [CENTRE_TRACK]
        detections = [
            Detection(each.box, track_id, frame.position(*each), finder.crop(frame.image, each))
            for each, track_id in zip(found, ids, strict=True)
        ]
        return Scene(detections, finder.tracked, problems)
