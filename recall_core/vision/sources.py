"""Frames from a webcam, a video or a folder of images."""

from collections.abc import Generator
from pathlib import Path

import cv2

from recall_core.arrays import Rgb
from recall_core.errors import InvalidInputError
from recall_core.vision.images import IMAGE_SUFFIXES, find_images, from_bgr, read_images
from recall_core.vision.videos import frame_rate

# Each frame comes with the seconds between two frames. Files loop for ever.
Frames = Generator[tuple[Rgb, float], None, None]


def open_frames(source: str, folder_rate: float) -> Frames:
    """A source that cannot be opened is refused now, not at the first frame."""
    path = Path(source).expanduser()
    if source.isdecimal() or path.is_char_device():
        return _webcam(_open(int(source) if source.isdecimal() else str(path), "the webcam"))
    if not path.exists():
        raise InvalidInputError(f"the source {source} does not exist")
    if path.is_file() and path.suffix.lower() not in IMAGE_SUFFIXES:
        return _video(_open(str(path), "the video"), path)
    files = find_images(path) if path.is_dir() else [path]
    if not files:
        raise InvalidInputError(f"the source {source} holds no images")
    return _images(files, 1 / folder_rate)


def _open(source: int | str, what: str) -> cv2.VideoCapture:
    capture = cv2.VideoCapture(source)
    if not capture.isOpened():
        raise InvalidInputError(f"cannot open {what} {source}")
    return capture


def _read(capture: cv2.VideoCapture, interval: float) -> Frames:
    try:
        while (frame := capture.read())[0]:
            yield from_bgr(frame[1]), interval
    finally:
        capture.release()


def _webcam(capture: cv2.VideoCapture) -> Frames:
    yield from _read(capture, 0.0)  # reading waits for the next frame
    raise InvalidInputError("the webcam stopped giving frames")


def _video(capture: cv2.VideoCapture, path: Path) -> Frames:
    interval = 1 / frame_rate(capture)
    while True:
        frames = _read(capture, interval)
        if (first := next(frames, None)) is None:
            raise InvalidInputError(f"the video {path} has no frames")
        yield first
        yield from frames
        capture = _open(str(path), "the video")


def _images(files: list[Path], interval: float) -> Frames:
    while files:
        readable = []
        for path, image in read_images(files):
            readable.append(path)
            yield image, interval
        files = readable
    raise InvalidInputError("none of the source's images can be read")
