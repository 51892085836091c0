"""Recent frames, waiting for their labels, in bounded memory."""

import math
import threading
from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from recall_core.arrays import Rgb

KEPT_FRAMES = 48
ORDINARY_PIXELS = 1920 * 1200  # a frame up to this size is always kept as it is
WHOLE_BYTES = 100_000_000  # of larger frames, the newest are kept whole within this
SHRUNK_PIXELS = 1280 * 720


@dataclass
class _Kept:
    stamp: int
    image: Rgb
    size: tuple[int, int]


class KeptFrames:
    def __init__(self) -> None:
        self._frames: deque[_Kept] = deque(maxlen=KEPT_FRAMES)
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._frames)

    def add(self, stamp: int, image: Rgb) -> None:
        with self._lock:
            self._frames.append(_Kept(stamp, image, (image.shape[1], image.shape[0])))
            large = [kept for kept in self._frames if kept.image.size > 3 * ORDINARY_PIXELS]
        while len(large) > 1 and sum(kept.image.nbytes for kept in large) > WHOLE_BYTES:
            oldest = large.pop(0)
            scale = 1 / math.ceil(math.sqrt(math.prod(oldest.size) / SHRUNK_PIXELS))
            size = [math.ceil(side * scale) for side in oldest.size]
            oldest.image = _resized(oldest.image, size, cv2.INTER_AREA)

    def clear(self) -> None:
        with self._lock:
            self._frames.clear()

    def take(self, stamp: int) -> Rgb | None:
        """That frame at its own size, or else the closest. Labels come in the frames' order,
        so those before it are let go.
        """
        with self._lock:
            if not self._frames:
                return None
            kept = min(reversed(self._frames), key=lambda kept: abs(kept.stamp - stamp))
            while kept.stamp == stamp and self._frames[0].stamp != stamp:
                self._frames.popleft()
        image = kept.image
        return image if image.shape[1::-1] == kept.size else _resized(image, list(kept.size))


def _resized(image: Rgb, size: list[int], how: int = cv2.INTER_LINEAR) -> Rgb:
    return np.asarray(cv2.resize(image, size, interpolation=how), np.uint8)
