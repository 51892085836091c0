"""How the picture moves from frame to frame, and where that takes a box."""

from collections import deque

import cv2
import numpy as np

from recall_core.arrays import Floats, Rgb
from recall_core.geometry.boxes import centres, sides
from recall_core.perception.camera.motion import SIZE, cells_of, grey, small
from recall_core.perception.settings import Motion

KEPT_STEPS = 120
PROBES = np.stack(np.meshgrid(*[np.linspace(-0.35, 0.35, 4)] * 2), axis=-1).reshape(-1, 2)


class Flow:
    """A frame that shows no change is no step, and costs next to nothing."""

    def __init__(self, follows: bool = True) -> None:
        """Unless it `follows` the picture, it only counts the steps, and boxes stay."""
        self.step, self._follows = 0, follows
        self.picture: Rgb = np.zeros((*SIZE[::-1], 3), np.uint8)  # small, of the newest step
        self.size = (0, 0)  # of the frames
        self._fields: deque[Floats] = deque(maxlen=KEPT_STEPS)  # in the frames' own pixels
        self._estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._estimator.setFinestScale(1)

    def advance(self, image: Rgb) -> None:
        before, picture, size = self.picture, small(image), (image.shape[1], image.shape[0])
        comparable = size == self.size
        if comparable and np.abs(cells_of(picture) - cells_of(before)).max() <= Motion.NOTICEABLE:
            return
        self.step, self.picture, self.size = self.step + 1, picture, size
        if comparable and (field := self._between(grey(before), grey(picture))) is not None:
            self._fields.append(field * np.divide(size, SIZE, dtype="f"))
        else:
            self._fields.clear()

    def reaches(self, step: int) -> bool:
        """False if the scene was cut since that step, or it is too long ago."""
        return self.step - step <= len(self._fields)

    def carry(self, corners: Floats, step: int) -> Floats:
        """Boxes of a step that it `reaches`, where they are now."""
        for field in list(self._fields)[len(self._fields) - (self.step - step) :]:
            middles, extents = centres(corners), sides(corners)
            spokes, cells = PROBES * extents[:, None], np.array(field.shape[1::-1])
            at = ((middles[:, None] + spokes) * cells / self.size).astype(int).clip(0, cells - 1)
            shifts = field[at[..., 1], at[..., 0]]
            shift = np.median(shifts, axis=1)
            outwards = ((shifts - shift[:, None]) * spokes).sum(axis=2)
            zoom = 1 + np.median(outwards / np.maximum((spokes**2).sum(axis=2), 1e-6), axis=1)
            half = extents / 2 * zoom.clip(1 / Motion.MAX_ZOOM, Motion.MAX_ZOOM)[:, None]
            corners = np.hstack([middles + shift - half, middles + shift + half])
        return corners

    def _between(self, before: Rgb, after: Rgb) -> Floats | None:
        if not self._follows:
            return np.zeros((1, 1, 2), np.float32)
        field = np.asarray(self._estimator.calc(before, after, None), np.float32)  # type: ignore[call-overload]
        y, x = np.mgrid[: field.shape[0] : 4, : field.shape[1] : 4].astype(np.float32)
        ends = x + field[::4, ::4, 0], y + field[::4, ::4, 1]
        arrived = cv2.remap(after, *ends, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        error = arrived - before[::4, ::4].astype(np.float32)
        contrast = max(float(before[::4, ::4].std()), Motion.LEAST_CONTRAST)
        is_cut = np.abs(error - error.mean()).mean() >= Motion.CUT_ERROR * contrast
        return None if is_cut else field[::4, ::4]
