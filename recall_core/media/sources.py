"""Frames from a webcam, a network camera, a video or a folder of images."""

from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from recall_core.arrays import Rgb
from recall_core.errors import InvalidInputError
from recall_core.media.images import IMAGE_SUFFIXES, find_images, read_images
from recall_core.media.network_camera import NetworkCamera
from recall_core.media.videos import Video
from recall_core.paths import user_path
from recall_core.urls import is_url, without_password

# Each frame comes with the seconds between two frames. Files loop for ever.
Frames = Generator[tuple[Rgb, float], None, None]


class NoWebcamError(InvalidInputError):
    """It may yet be plugged in."""


def open_frames(source: str, rate: float, check: Callable[[], None] = lambda: None) -> Frames:
    """A file that cannot be opened is refused now, not at the first frame. `rate` is for stills.

    `check` is called while a network camera is awaited, and may raise to end that.
    """
    if is_url(source):
        return ((image, 0.0) for image in NetworkCamera(source, rate).frames(check))
    path = user_path(source)
    if source.isdecimal() or path.is_char_device() or _is_unplugged(path):
        return _webcam(_open_webcam(int(source) if source.isdecimal() else str(path)))
    if not path.exists():
        raise InvalidInputError(f"the source {without_password(source)} does not exist")
    if path.is_file() and path.suffix.lower() not in IMAGE_SUFFIXES:
        return _video(Video(path))
    files = find_images(path) if path.is_dir() else [path]
    if not files:
        raise InvalidInputError(f"the source {source} holds no images")
    return _images(files, 1 / rate)


def _is_unplugged(path: Path) -> bool:
    return not path.exists() and (path.parent == Path("/dev") or path.is_relative_to("/dev/v4l"))


def _open_webcam(device: int | str) -> cv2.VideoCapture:
    logs: Any = getattr(cv2.utils, "logging", cv2)  # where it is depends on the version
    logs.setLogLevel(0)  # or it would complain at each attempt
    capture = cv2.VideoCapture(device)
    if not capture.isOpened():
        raise NoWebcamError(
            f"cannot open the webcam {device}: is it plugged in, unused, and open to this user?"
        )
    return capture


def _webcam(capture: cv2.VideoCapture) -> Frames:
    try:
        while (frame := capture.read())[0]:  # which waits for the next one
            yield np.asarray(cv2.cvtColor(frame[1], cv2.COLOR_BGR2RGB), np.uint8), 0.0
    finally:
        capture.release()
    raise InvalidInputError("the webcam stopped giving frames")


def _video(video: Video) -> Frames:
    while True:
        yield from ((image, 1 / video.rate) for _, image in video.frames(0))


def _images(files: list[Path], interval: float) -> Frames:
    while files:
        readable = []
        for path, image in read_images(files):
            readable.append(path)
            yield image, interval
        files = readable
    raise InvalidInputError("none of the source's images can be read")
