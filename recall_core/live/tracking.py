"""Keep an object's id from frame to frame, while it or the camera moves."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import scipy

from recall_core.arrays import Floats, Rgb
from recall_core.geometry.boxes import Box
from recall_core.perception.camera.colours import colours_in

CENTRE_TRACK = 1  # the centre crop is a place, not an object, and always has this id
FLOW_WIDTH = 320
MAX_MISSES = 10
MIN_AFFINITY = 0.12
MIN_COLOUR_MATCH = 0.35


@dataclass
class _Track:
    id: int
    box: Box
    colours: Floats
    misses: int = 0


class Tracker:
    """Moves each box by the optical flow inside it, then matches by place and by colour."""

    def __init__(self, ids: Iterator[int]) -> None:
        self._tracks: list[_Track] = []
        self._ids = ids
        self._previous: Rgb | None = None

    def update(self, image: Rgb, boxes: list[Box]) -> list[int]:
        """The id of each box."""
        self._follow_flow(image)
        colours = [colours_in(image, box) for box in boxes]
        affinity = np.zeros((len(boxes), len(self._tracks)))
        for row, column in np.ndindex(affinity.shape):
            affinity[row, column] = _affinity(self._tracks[column], boxes[row], colours[row])
        matches = {
            row: self._tracks[column]
            for row, column in zip(
                *scipy.optimize.linear_sum_assignment(affinity, maximize=True), strict=True
            )
            if affinity[row, column] >= MIN_AFFINITY
        }
        ids = [matches[row].id if row in matches else next(self._ids) for row in range(len(boxes))]
        missed = [track for track in self._tracks if track.id not in ids]
        for track in missed:
            track.misses += 1
        self._tracks = list(map(_Track, ids, boxes, colours))
        self._tracks += [track for track in missed if track.misses <= MAX_MISSES]
        return ids

    def _follow_flow(self, image: Rgb) -> None:
        scale = FLOW_WIDTH / image.shape[1]
        size = (FLOW_WIDTH, max(1, round(image.shape[0] * scale)))
        grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), size, None, 0, 0, cv2.INTER_AREA)
        previous, self._previous = self._previous, np.asarray(grey, np.uint8)
        if previous is None or previous.shape != grey.shape:
            self._tracks = []
        if previous is None or not self._tracks:
            return
        grid = np.stack(np.meshgrid(*[np.linspace(-0.4, 0.4, 4)] * 2), axis=-1).reshape(-1, 2)
        spread = [grid * (t.box.width, t.box.height) + t.box.centre for t in self._tracks]
        starts = (np.concatenate(spread) * scale).astype(np.float32)
        ends, found, _ = cv2.calcOpticalFlowPyrLK(previous, grey, starts, starts.copy(), maxLevel=4)
        shifts = ((ends - starts) / scale).reshape(len(self._tracks), -1, 2)
        followed = found.reshape(len(self._tracks), -1) > 0
        for track, shift, good in zip(self._tracks, shifts, followed, strict=True):
            if good.any():
                x, y = np.median(shift[good], axis=0) + track.box.centre
                track.box = Box.around(x, y, track.box.width, track.box.height)


def _affinity(track: _Track, box: Box, colours: Floats) -> float:
    colour_match = float(track.colours @ colours)
    if colour_match < MIN_COLOUR_MATCH:
        return 0.0
    # Thin objects miss their own box after a small error, so wider boxes count too.
    place = (track.box.overlap(box) + track.box.scaled(2.5).overlap(box.scaled(2.5))) / 2
    return place * colour_match / (1 + 0.1 * track.misses)
