"""The frames of a video file or a GIF, once through."""

import math
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageSequence

from recall_core.arrays import Rgb
from recall_core.errors import InvalidInputError, LimitError
from recall_core.media.images import VIDEO_SUFFIXES, check_pixels, from_bgr, read_image
from recall_core.media.tones import on_grey

FALLBACK_RATE = 30.0
MAX_GIF_FRAMES = 1000


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and path.is_file()


def frame_rate(capture: cv2.VideoCapture) -> float:
    rate = capture.get(cv2.CAP_PROP_FPS)
    return rate if 0 < rate < 1000 else FALLBACK_RATE


class Video:
    def __init__(self, path: Path, start: float = 0.0, end: float | None = None) -> None:
        """From `start` to `end`, in seconds. What cannot be played is refused now."""
        self.path, self.start, self.end = path, start, math.inf if end is None else end
        if not 0 <= start < self.end:
            raise InvalidInputError(
                f"a time range runs forward from 0, not from {start:g} to {self.end:g}"
            )
        capture = self._opened()
        frames = capture.get(cv2.CAP_PROP_FRAME_COUNT)
        self._length = frames / frame_rate(capture) if frames > 0 else math.inf
        capture.release()
        if start >= self._length:
            raise InvalidInputError(
                f"{path} is {self._length:.1f} s long, so it has nothing from {start:g} s"
            )

    @property
    def seconds(self) -> float:
        """Of the range; infinite where the file does not tell."""
        return min(self.end, self._length) - self.start

    def frames(self, every: float) -> Iterator[tuple[float, Rgb]]:
        """Each with its time, and `every` seconds or more after the last."""
        capture, due, given = self._opened(), self.start, False
        try:
            for number in count():
                if not capture.grab():
                    break
                # A phone's frames come unevenly, and a raw stream's have no times.
                seconds = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 or number / frame_rate(capture)
                if seconds > self.end:
                    break
                if seconds >= due - 1e-6 and (frame := capture.retrieve())[0]:
                    due, given = max(due + every, seconds), True
                    yield seconds, from_bgr(frame[1])
        finally:
            capture.release()
        if not given:
            raise InvalidInputError(f"no frame of {self.path} can be read in that time range")

    def _opened(self) -> cv2.VideoCapture:
        # An absolute path is never taken for an address.
        capture = cv2.VideoCapture(str(self.path.absolute()), cv2.CAP_FFMPEG)
        if not capture.isOpened():
            raise InvalidInputError(f"{self.path} is corrupt, or in a format that cannot be played")
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # a phone that was held upright
        return capture


def read_stills(path: Path) -> Iterator[Rgb]:
    """An image, or every frame of a GIF."""
    if path.suffix.lower() != ".gif":
        yield read_image(path)
        return
    try:
        with Image.open(path) as gif:
            check_pixels(*gif.size)
            if getattr(gif, "n_frames", 1) > MAX_GIF_FRAMES:
                raise LimitError(f"a GIF may have {MAX_GIF_FRAMES} frames")
            for frame in ImageSequence.Iterator(gif):
                yield on_grey(np.asarray(frame.convert("RGBA")))
    except (OSError, ValueError, Image.DecompressionBombError, InvalidInputError) as error:
        raise InvalidInputError(f"cannot read {path}: {error}") from error
