"""Gather the views of one track from a camera's frames."""

import math

import numpy as np

from recall_core.arrays import Floats
from recall_core.errors import TooFewViewsError
from recall_core.model.views import Views, distinct
from recall_core.vision.geometry import Box

BLURRED_BELOW = 0.4  # of the sharpness of this capture's better views


class Capture:
    def __init__(self, track_id: int = 0) -> None:
        """Follow `track_id`; 0 for the most central object of the first frame that has one."""
        self.track_id = track_id
        self.frames = 0
        self._features: list[Floats] = []
        self._sharpness: list[float] = []

    @property
    def seen(self) -> int:
        return len(self._features)

    def offer(
        self, boxes: dict[int, Box], size: tuple[int, int], features: Floats, sharpness: Floats
    ) -> None:
        """One frame: its boxes by track id, its width and height, and one row per box."""
        self.frames += 1
        if not self.track_id and boxes:
            middle = (size[0] / 2, size[1] / 2)
            self.track_id = min(boxes, key=lambda track: math.dist(boxes[track].centre, middle))
        if self.track_id in boxes:
            row = list(boxes).index(self.track_id)
            self._features.append(features[row].copy())
            self._sharpness.append(float(sharpness[row]))

    def require(self, views: int, seconds: float) -> None:
        if self.seen < views:
            what = f"track {self.track_id}" if self.track_id else "an object"
            raise TooFewViewsError(
                f"{what} was in {self.seen} of the {self.frames} frame(s) that came within "
                f"{seconds:g} s, and {views} views are needed; keep it in view or allow more time"
            )

    def views(self) -> Views:
        """Without the blurred ones, and of near-identical ones only the sharpest."""
        sharpness = np.array(self._sharpness)
        best_first = np.argsort(-sharpness, kind="stable")
        sharp = sharpness[best_first] >= BLURRED_BELOW * np.percentile(sharpness, 75)
        features = np.stack(self._features)[best_first[sharp]]
        return Views(features[distinct(features)], features[:0], self.seen, self.track_id)
