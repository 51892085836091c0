"""sensor_msgs images to and from NumPy, without cv_bridge (the README says why)."""

import array
from collections.abc import Iterator
from itertools import chain
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from sensor_msgs.msg import CompressedImage, Image

from recall_core.arrays import Floats, Rgb
from recall_core.errors import InvalidInputError
from recall_core.vision.images import check_pixels, decode_image

# Encoding without its bit depth: channels, conversion. OpenCV names a Bayer pattern by its
# second row, and ROS by its first.
_LAYOUTS: dict[str, tuple[int, int | None]] = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2RGB),
}
COLOUR_ENCODINGS: dict[str, tuple[str, int, int | None]] = {
    **{f"{name}8": ("u1", *layout) for name, layout in _LAYOUTS.items()},
    **{f"{name}16": ("u2", *layout) for name, layout in _LAYOUTS.items()},
    **dict.fromkeys(["yuv422", "uyvy"], ("u1", 2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(["yuv422_yuy2", "yuyv"], ("u1", 2, cv2.COLOR_YUV2RGB_YUY2)),
    # What cv_bridge calls an OpenCV frame that is given no encoding.
    "8uc1": ("u1", *_LAYOUTS["mono"]),
    "8uc3": ("u1", *_LAYOUTS["bgr"]),
    "8uc4": ("u1", *_LAYOUTS["bgra"]),
}
# Type, and metres per unit (REP 118).
DEPTH_ENCODINGS = {"16uc1": ("u2", 0.001), "mono16": ("u2", 0.001), "32fc1": ("f4", 1.0)}


def to_rgb(message: Image | CompressedImage) -> Rgb:
    if isinstance(message, CompressedImage):
        try:
            return decode_image(memoryview(message.data))
        except InvalidInputError as error:
            raise type(error)(f"cannot decode {message.format!r}: {error}") from error
    if message.encoding.lower() not in COLOUR_ENCODINGS:
        raise InvalidInputError(f"unknown image encoding {message.encoding!r}")
    kind, channels, conversion = COLOUR_ENCODINGS[message.encoding.lower()]
    pixels = _pixels(message, kind, channels)
    if channels == 2 and message.width % 2:
        raise InvalidInputError(f"a {message.encoding} image needs an even width")
    if kind == "u2":
        pixels = cv2.convertScaleAbs(pixels, alpha=255 / 65535)
    return np.asarray(pixels if conversion is None else cv2.cvtColor(pixels, conversion), np.uint8)


def is_depth(message: Any) -> bool:
    """Depth and colour share their types, and differ in their encoding."""
    form = (getattr(message, "encoding", "") or getattr(message, "format", "")).lower()
    return form != "mono16" and form.split(";")[0] in DEPTH_ENCODINGS


def to_metres(message: Image) -> Floats:
    """Depth, with 0 wherever there is no reading."""
    if message.encoding.lower() not in DEPTH_ENCODINGS:
        raise InvalidInputError(f"depth must be 16UC1 or 32FC1, not {message.encoding!r}")
    kind, unit = DEPTH_ENCODINGS[message.encoding.lower()]
    metres = _pixels(message, kind, 1)[..., 0].astype(np.float32) * np.float32(unit)
    return np.asarray(np.where(np.isfinite(metres) & (metres > 0), metres, np.float32(0)))


def from_rgb(image: Rgb) -> Image:
    height, width = image.shape[:2]
    # An array.array is taken as it is; anything else is checked byte by byte.
    data = array.array("B", image.tobytes())
    return Image(height=height, width=width, encoding="rgb8", step=3 * width, data=data)


def request_images(request: Any) -> Iterator[Rgb]:
    for number, message in enumerate(chain(request.images, request.compressed_images), 1):
        try:
            yield to_rgb(message)
        except InvalidInputError as error:
            raise type(error)(f"image {number}: {error}") from error


def _pixels(message: Image, kind: str, channels: int) -> NDArray[Any]:
    item = np.dtype((">" if message.is_bigendian else "<") + kind)
    height, width, size = message.height, message.width, item.itemsize
    row = width * channels * size
    step = message.step or row  # hand-written publishers often leave it out
    if not height or not width:
        raise InvalidInputError("the image is empty")
    check_pixels(width, height)
    if step < row or len(message.data) < step * (height - 1) + row:
        raise InvalidInputError(
            f"too few bytes for a {width}x{height} {message.encoding} image: "
            f"{len(message.data)}, with the step {message.step}"
        )
    strides = (step, channels * size, size)
    padded: NDArray[Any] = np.ndarray(
        (height, width, channels), item, message.data, strides=strides
    )
    return np.ascontiguousarray(padded, item.newbyteorder("="))
