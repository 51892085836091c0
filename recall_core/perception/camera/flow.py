"""How the picture moves from frame to frame, and where that takes a box."""

from collections import deque

import cv2
import numpy as np

from recall_core.arrays import Floats, Rgb
from recall_core.geometry.boxes import sides
from recall_core.perception.camera.change import differing, small_grey

KEPT_STEPS = 120
CUT_ERROR = 0.45  # of the picture's contrast: what the flow leaves unexplained in another scene
LEAST_CONTRAST = 12.0  # grey levels
MAX_ZOOM = 1.1  # per step
PROBES = np.stack(np.meshgrid(*[np.linspace(-0.35, 0.35, 4)] * 2), axis=-1).reshape(-1, 2)


class Flow:
    """A frame that shows no change is no step, and costs next to nothing."""

    def __init__(self) -> None:
        self.step = 0
        self.grey: Rgb | None = None  # of the newest step
        self._size = (0, 0)
        self._fields: deque[Floats] = deque(maxlen=KEPT_STEPS)  # in the frames' own pixels
        self._estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._estimator.setFinestScale(1)

    def advance(self, image: Rgb) -> None:
        grey, size = small_grey(image), (image.shape[1], image.shape[0])
        before = self.grey if size == self._size else None
        if before is not None and not differing(before, grey).any():
            return
        self.step, self.grey, self._size = self.step + 1, grey, size
        if before is None or (field := self._between(before, grey)) is None:
            self._fields.clear()
        else:
            self._fields.append(field[::4, ::4] * np.divide(size, grey.shape[::-1], dtype="f"))

    def reaches(self, step: int) -> bool:
        """False if the scene was cut since that step, or it is too long ago."""
        return self.step - step <= len(self._fields)

    def carry(self, corners: Floats, step: int) -> Floats:
        """Boxes of a step that it `reaches`, where they are now."""
        for field in list(self._fields)[len(self._fields) - (self.step - step) :]:
            centres, extents = (corners[:, :2] + corners[:, 2:]) / 2, sides(corners)
            spokes, cells = PROBES * extents[:, None], np.array(field.shape[1::-1])
            at = ((centres[:, None] + spokes) * cells / self._size).astype(int).clip(0, cells - 1)
            shifts = field[at[..., 1], at[..., 0]]
            shift = np.median(shifts, axis=1)
            outwards = ((shifts - shift[:, None]) * spokes).sum(axis=2)
            zoom = 1 + np.median(outwards / np.maximum((spokes**2).sum(axis=2), 1e-6), axis=1)
            half = extents / 2 * zoom.clip(1 / MAX_ZOOM, MAX_ZOOM)[:, None]
            corners = np.hstack([centres + shift - half, centres + shift + half])
        return corners

    def _between(self, before: Rgb, after: Rgb) -> Floats | None:
        field = np.asarray(self._estimator.calc(before, after, None), np.float32)  # type: ignore[call-overload]
        y, x = np.mgrid[: field.shape[0] : 4, : field.shape[1] : 4].astype(np.float32)
        ends = x + field[::4, ::4, 0], y + field[::4, ::4, 1]
        arrived = cv2.remap(after, *ends, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        error = arrived - before[::4, ::4].astype(np.float32)
        contrast = max(float(before[::4, ::4].std()), LEAST_CONTRAST)
        return field if np.abs(error - error.mean()).mean() < CUT_ERROR * contrast else None
