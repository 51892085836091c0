"""From a phone's photos or video to pictures, without touching the disk."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import av
import numpy as np

from recall_core.arrays import Progress, Rgb
from recall_core.console.refusals import Refusal, sentence
from recall_core.errors import InvalidInputError
from recall_core.media.images import check_pixels, decode_image
from recall_core.media.jpeg import fitted

MAX_PHOTOS = 32
MAX_VIDEO_SECONDS = 60
MAX_VIDEO_FRAMES = 240 * MAX_VIDEO_SECONDS  # for a file whose times stand still
VIDEO_PICTURES = 16
SHORTEST_GAP = 0.25  # seconds between two of them
LONGEST_SIDE = 960
# FFmpeg also knows playlists, which would have it open other files and addresses.
ONLY_VIDEOS = {"format_whitelist": "mov,matroska,avi", "protocol_whitelist": "none"}
TOO_LONG = f"A video may be {MAX_VIDEO_SECONDS} seconds long. About ten are enough."


class Given(NamedTuple):
    caption: str
    image: Rgb | None  # None if it cannot be read; the caption then says why


def pictures_in(files: Sequence[bytes], progress: Progress) -> list[Given]:
    """Photos, or else one video."""
    given = []
    for number, content in enumerate(files, 1):
        progress("reading", number - 1, len(files))
        try:
            given.append(Given(f"Photo {number}", fitted(decode_image(content), LONGEST_SIDE)))
        except InvalidInputError as error:
            if len(files) == 1 and type(error) is InvalidInputError:
                return _of_video(content, progress)
            given.append(Given(f"File {number}: {sentence(str(error))}", None))
    if all(image is None for _, image in given):
        raise Refusal(f"{given[0].caption} Choose photos, or one video by itself.")
    return given


def _of_video(content: bytes, progress: Progress) -> list[Given]:
    try:
        given = _frames(content, progress)
    except av.FFmpegError:
        given = []
    if not given:
        raise Refusal("This file is damaged, or is neither a photo nor a video.")
    return given


def _frames(content: bytes, progress: Progress) -> list[Given]:
    file = io.BytesIO(content)
    with av.open(file, "r", container_options=ONLY_VIDEOS, metadata_errors="replace") as video:
        if not video.streams.video:
            return []
        stream, length = video.streams.video[0], (video.duration or 0) / av.time_base
        if length > MAX_VIDEO_SECONDS + 1:
            raise Refusal(TOO_LONG)
        # What a browser has recorded does not tell its length.
        gap, due, start = max(length / VIDEO_PICTURES, SHORTEST_GAP), 0.0, None
        given: list[Given] = []
        for number, frame in enumerate(video.decode(stream)):
            check_pixels(frame.width, frame.height)
            start = (frame.time or 0.0) if start is None else start
            seconds = (frame.time or 0.0) - start
            if seconds > MAX_VIDEO_SECONDS + 1 or number > MAX_VIDEO_FRAMES:
                raise Refusal(TOO_LONG)
            progress("reading", int(10 * seconds), int(10 * length))
            if seconds >= due:
                given.append(Given(f"At {seconds:.1f} s", _upright(frame)))
                if len(given) > MAX_PHOTOS:
                    given, gap = given[::2], 2 * gap
                due = seconds + gap
        return given


def _upright(frame: av.VideoFrame) -> Rgb:
    image = fitted(np.asarray(frame.to_ndarray(format="rgb24"), np.uint8), LONGEST_SIDE)
    return np.ascontiguousarray(np.rot90(image, round(frame.rotation / 90)))
