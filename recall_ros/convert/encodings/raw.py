"""The samples in an uncompressed image's bytes, as sensor_msgs/image_encodings.hpp names them."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recall_core.errors import InvalidInputError
from recall_core.media.decoding import check_pixels

_NAMED = re.compile(r"(rgba?|bgra?|mono|bayer_(?:rggb|bggr|gbrg|grbg))(8|16)")
_GENERIC = re.compile(r"(8[us]|16[us]|32[sf]|64f)c([1-4]?)")
_PACKED = {"uyvy": "uyvy", "yuv422": "uyvy", "yuyv": "yuyv", "yuv422_yuy2": "yuyv"}
PLANAR = ("nv12", "nv21", "nv24")
# Hardware may fill each plane up to a multiple of so many rows.
ROW_ALIGNMENTS = (8, 16, 32, 64)


@dataclass(frozen=True)
class Layout:
    order: str  # of the channels; empty where only their type is named, as in 8UC3
    sample: np.dtype[Any]
    channels: int


@dataclass(frozen=True)
class Raw:
    """An Image's fields, for what a transport unpacks: the message would check every byte."""

    height: int
    width: int
    encoding: str
    data: Any
    step: int = 0
    is_bigendian: int = 0


def layout_of(encoding: str) -> Layout | None:
    name = encoding.lower()
    if named := _NAMED.fullmatch(name):
        order, bits = named.groups()
        channels = len(order) if order.startswith(("rgb", "bgr")) else 1
        return Layout(order, np.dtype(f"uint{bits}"), channels)
    if generic := _GENERIC.fullmatch(name):
        kind = {"u": "uint", "s": "int", "f": "float"}[generic[1][-1]]
        return Layout("", np.dtype(kind + generic[1][:-1]), int(generic[2] or 1))
    if name in _PACKED:
        return Layout(_PACKED[name], np.dtype(np.uint8), 2)
    return Layout(name, np.dtype(np.uint8), 1) if name in PLANAR else None


def samples(image: Raw, layout: Layout) -> NDArray[Any]:
    """Without the rows' padding, in our byte order. One channel gets no axis."""
    _check_size(image)
    item = layout.sample.newbyteorder(">" if image.is_bigendian else "<")
    shape = image.height, image.width, layout.channels
    # Hand-written publishers often leave the step out.
    step = image.step or image.width * layout.channels * item.itemsize
    pixels = np.ascontiguousarray(_view(image, shape, item, step), layout.sample)
    return pixels[..., 0] if layout.channels == 1 else pixels


def planes(image: Raw, layout: Layout) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The luma, and the pairs of chroma that follow it, as V4L2 lays them out."""
    _check_size(image)
    height, width, size = image.height, image.width, len(image.data)
    share = 1 if layout.order == "nv24" else 2  # pixels per chroma pair, across and down
    halves = 6 if share == 1 else 3  # both planes together, in halves of the luma's size
    step = image.step or width
    if size == step * height:
        # All bytes over the height, as Image.msg has it. Twice the width would be a packed image's.
        luma_step, rest = divmod(2 * step, halves)
        if rest or luma_step < width or step == 2 * width:
            raise InvalidInputError(
                f"too few bytes for a {width}x{height} {image.encoding} image: its height and "
                "step must be the luma plane's, and the chroma plane must follow that"
            )
        step = luma_step
    filled = (-(-height // rows) * rows for rows in ROW_ALIGNMENTS)
    luma_rows = next((rows for rows in filled if 2 * size == step * rows * halves), height)
    pairs = -(-height // share), -(-width // share), 2
    luma = _view(image, (height, width, 1), layout.sample, step)[..., 0]
    chroma_step = max(2 * step // share, 2 * pairs[1])
    return luma, _view(image, pairs, layout.sample, chroma_step, step * luma_rows)


def _check_size(image: Raw) -> None:
    if not image.height or not image.width:
        raise InvalidInputError("the image is empty")
    check_pixels(image.width, image.height)


def _view(
    image: Raw, shape: tuple[int, int, int], item: np.dtype[Any], step: int, start: int = 0
) -> NDArray[Any]:
    pixel = shape[2] * item.itemsize
    row = shape[1] * pixel
    if step < row or len(image.data) < start + step * (shape[0] - 1) + row:
        raise InvalidInputError(
            f"too few bytes for a {image.width}x{image.height} {image.encoding} image: "
            f"{len(image.data)}, with the step {image.step}"
        )
    view: NDArray[Any] = np.ndarray(shape, item, image.data, start, (step, pixel, item.itemsize))
    return view
