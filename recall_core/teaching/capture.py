"""Gather the views of one track from a camera's frames."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from recall_core.arrays import Floats, Indices
from recall_core.errors import TooFewViewsError
from recall_core.geometry.boxes import Box
from recall_core.model.views import Views, distinct
from recall_core.networks.backbones.record import Likeness
from recall_core.teaching.choosing import Shown

BLURRED_BELOW = 0.4  # of the sharpness of this capture's better views


class FrameFeatures(NamedTuple):
    boxes: dict[int, Box]  # by track id
    size: tuple[int, int]  # the image's width and height
    features: Floats  # one row per box
    sharpness: Floats
    shown: dict[int, Shown] | None = None  # by track id, in the `objects` mode
    fell_back: bool = False  # to the centre crop, for lack of depth
    stamp: int = 0  # in nanoseconds


class Origin(NamedTuple):
    """The crop that a view was taken from."""

    stamp: int
    track_id: int


@dataclass
class Review:
    """Of a capture whose crops a person will check. The capture fills the lists."""

    interval: float = 0.0  # seconds between two views, at least
    seen: list[Origin] = field(default_factory=list)
    kept: list[Origin] = field(default_factory=list)


class Capture:
    def __init__(self, track_id: int = 0, review: Review | None = None) -> None:
        """Follow `track_id`; 0 for the most central object of the first frame that has one."""
        self.track_id, self._review = track_id, review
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
            if self._review and frame.shown is not None:
                return False  # those features are of an earlier crop, which has no stamp here
            # In the other modes, the backbone runs on at least one crop of each frame.
            may_repeat = len(boxes) > 1 or frame.shown is not None
            if may_repeat and np.array_equal(frame.features[row], last):
                return False
            self.add(frame.features[row], frame.sharpness[row], frame.stamp)
        return True

    def pass_over(self, frame: FrameFeatures) -> None:
        """Note a frame that does not count, so that no later repeat of it does."""
        self._last.update(zip(frame.boxes, frame.features, strict=False))

    def add(self, features: Floats, sharpness: float, stamp: int = 0) -> None:
        self._features.append(features.copy())
        self._sharpness.append(float(sharpness))
        if self._review:
            self._review.seen.append(Origin(stamp, self.track_id))

    def require(self, views: int, seconds: float) -> None:
        if self.seen < views:
            what = f"track {self.track_id}" if self.track_id else "an object"
            raise TooFewViewsError(
                f"{what} was in {self.seen} of the {self.frames} frame(s) that came within "
                f"{seconds:g} s, and {views} views are needed; keep it in view or allow more time"
            )

    def views(self, same_view: float = Likeness.same_view) -> Views:
        """Without the blurred ones, and of near-identical ones only the sharpest."""
        rows = self._worth_keeping(same_view)
        if self._review:
            self._review.kept = [self._review.seen[row] for row in sorted(rows)]
        kept = np.stack(self._features)[rows]
        return Views(kept, kept[:0], self.seen, (self.track_id,), same_view)

    def _worth_keeping(self, same_view: float) -> Indices:
        sharpness = np.array(self._sharpness)
        best_first = np.argsort(-sharpness, kind="stable")
        sharp = best_first[sharpness[best_first] >= BLURRED_BELOW * np.percentile(sharpness, 75)]
        return np.asarray(sharp[distinct(np.stack(self._features)[sharp], same_view)])
