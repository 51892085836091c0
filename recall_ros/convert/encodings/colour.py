"""An uncompressed image of any encoding as the picture that it shows."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from recall_core.arrays import Rgb
from recall_core.errors import InvalidInputError
from recall_core.media.tones import eight_bit, on_grey
from recall_ros.convert.encodings.raw import PLANAR, Layout, Raw, layout_of, planes, samples

# OpenCV names a Bayer pattern by its second row, and ROS by its first.
_CONVERSIONS = {
    "bgr": cv2.COLOR_BGR2RGB,
    "rgba": cv2.COLOR_RGBA2RGB,
    "bgra": cv2.COLOR_BGRA2RGB,
    "mono": cv2.COLOR_GRAY2RGB,
    "bayer_rggb": cv2.COLOR_BayerBG2RGB,
    "bayer_bggr": cv2.COLOR_BayerRG2RGB,
    "bayer_gbrg": cv2.COLOR_BayerGR2RGB,
    "bayer_grbg": cv2.COLOR_BayerGB2RGB,
    "uyvy": cv2.COLOR_YUV2RGB_UYVY,
    "yuyv": cv2.COLOR_YUV2RGB_YUY2,
    "nv12": cv2.COLOR_YUV2RGB_NV12,
    "nv21": cv2.COLOR_YUV2RGB_NV21,
}
# BT.601 with luma from 16 to 235, as in those conversions. OpenCV's own for 4:4:4 is another.
_FROM_YUV = np.array([[1.164, 0, 1.596], [1.164, -0.391, -0.813], [1.164, 2.018, 0]])
_FROM_YUV = np.column_stack([_FROM_YUV, -_FROM_YUV @ [16, 128, 128]])


def picture_of(image: Raw) -> Rgb:
    if (layout := layout_of(image.encoding)) is None:
        raise InvalidInputError(
            f"unknown image encoding {image.encoding!r}: have the camera publish rgb8, or "
            "another encoding of sensor_msgs/image_encodings.hpp"
        )
    if layout.order in PLANAR:
        return _from_planes(*planes(image, layout), layout.order)
    order = layout.order or _order_by_type(image.encoding, layout)
    pixels = eight_bit(samples(image, layout))
    if layout.channels == 2 and image.width % 2:
        raise InvalidInputError(f"a {image.encoding} image needs an even width")
    if layout.channels == 4 and _is_cut_out(cv2.extractChannel(pixels, 3)):
        return on_grey(pixels if order == "rgba" else pixels[..., [2, 1, 0, 3]])
    if order == "rgb":
        return pixels
    return np.asarray(cv2.cvtColor(pixels, _CONVERSIONS[order]), np.uint8)


def _order_by_type(encoding: str, layout: Layout) -> str:
    """cv_bridge names an OpenCV frame by its type if it is given no encoding."""
    if layout.sample == np.int8:
        cause = "signed bytes have no agreed black: name the encoding, such as bgr8 or mono8"
    elif layout.channels == 2:
        cause = "if its two channels are YUV, name the encoding uyvy or yuyv"
    elif layout.channels == 1 and layout.sample != np.uint8:
        cause = "depth belongs on depth_topic, and a grey picture is mono8 or mono16"
    else:
        return {1: "mono", 3: "bgr", 4: "bgra"}[layout.channels]
    raise InvalidInputError(f"{encoding} is no picture: {cause}")


def _is_cut_out(alpha: NDArray[Any]) -> bool:
    """Many drivers and simulators use the fourth byte as padding, and leave anything in it."""
    opaque, clear = (int(np.count_nonzero(alpha == value)) for value in (255, 0))
    return 0 < opaque < alpha.size and opaque + clear > alpha.size / 2


def _from_planes(luma: NDArray[np.uint8], chroma: NDArray[np.uint8], order: str) -> Rgb:
    if order == "nv24":
        return np.asarray(cv2.transform(cv2.merge([luma, chroma]), _FROM_YUV), np.uint8)
    height, width = luma.shape
    even = np.pad(luma, ((0, height % 2), (0, width % 2)))
    stacked = np.vstack([even, chroma.reshape(len(chroma), -1)])
    rgb = cv2.cvtColor(stacked, _CONVERSIONS[order])
    return np.ascontiguousarray(rgb[:height, :width], np.uint8)
