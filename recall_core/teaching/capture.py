"""Gather the views of one track from a camera's frames."""

import math
from typing import NamedTuple

import numpy as np

from recall_core.arrays import Floats
from recall_core.backbones.record import Likeness
from recall_core.errors import TooFewViewsError
from recall_core.model.views import Views, distinct
from recall_core.teaching.choosing import Shown
from recall_core.vision.geometry import Box

BLURRED_BELOW = 0.4  # of the sharpness of this capture's better views


class FrameFeatures(NamedTuple):
    boxes: dict[int, Box]  # by track id
    size: tuple[int, int]  # the image's width and height
    features: Floats  # one row per box
    sharpness: Floats
    shown: dict[int, Shown] | None = None  # by track id, in the `objects` mode
    fell_back: bool = False  # to the centre crop, for lack of depth


class Capture:
    def __init__(self, track_id: int = 0) -> None:
        """Follow `track_id`; 0 for the most central object of the first frame that has one."""
        self.track_id = track_id
        self.frames = 0
        self._features: list[Floats] = []
        self._sharpness: list[float] = []
        self._last: dict[int, Floats] = {}  # by track

    @property
    def seen(self) -> int:
        return len(self._features)

    def offer(self, frame: FrameFeatures) -> bool:
        """False if the track is in the frame, but its features may only have been repeated."""
        self.frames += 1
        boxes, middle = frame.boxes, (frame.size[0] / 2, frame.size[1] / 2)
        if not self.track_id and boxes:
            self.track_id = min(boxes, key=lambda track: math.dist(boxes[track].centre, middle))
        last = self._last.get(self.track_id, ())
        self.pass_over(frame)
        if self.track_id in boxes:
            row = list(boxes).index(self.track_id)
            # In the other modes, the backbone runs on at least one crop of each frame.
            may_repeat = len(boxes) > 1 or frame.shown is not None
            if may_repeat and np.array_equal(frame.features[row], last):
                return False
            self.add(frame.features[row], frame.sharpness[row])
        return True

    def pass_over(self, frame: FrameFeatures) -> None:
        """Note a frame that does not count, so that no later repeat of it does."""
        self._last.update(zip(frame.boxes, frame.features, strict=False))

    def add(self, features: Floats, sharpness: float) -> None:
        self._features.append(features.copy())
        self._sharpness.append(float(sharpness))

    def require(self, views: int, seconds: float) -> None:
        if self.seen < views:
            what = f"track {self.track_id}" if self.track_id else "an object"
            raise TooFewViewsError(
                f"{what} was in {self.seen} of the {self.frames} frame(s) that came within "
                f"{seconds:g} s, and {views} views are needed; keep it in view or allow more time"
            )

    def views(self, same_view: float = Likeness.same_view) -> Views:
        """Without the blurred ones, and of near-identical ones only the sharpest."""
        sharpness = np.array(self._sharpness)
        best_first = np.argsort(-sharpness, kind="stable")
        sharp = sharpness[best_first] >= BLURRED_BELOW * np.percentile(sharpness, 75)
        features = np.stack(self._features)[best_first[sharp]]
        kept = features[distinct(features, same_view)]
        return Views(kept, features[:0], self.seen, (self.track_id,), same_view)
