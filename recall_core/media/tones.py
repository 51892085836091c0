"""From samples of any depth, with or without alpha, to 8-bit RGB."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from recall_core.arrays import Rgb
from recall_core.errors import InvalidInputError

BACKGROUND = 124  # the grey behind whatever is not the object
SENSOR_BITS = (8, 10, 12, 14, 16)


def eight_bit(pixels: NDArray[Any]) -> NDArray[np.uint8]:
    """The samples of an image with 1, 3 or 4 channels, of which the fourth is alpha."""
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.shape[2:] == (4,):
        return np.dstack([eight_bit(pixels[..., :3]), eight_bit(pixels[..., 3])])
    if pixels.dtype == np.uint16:
        return np.asarray(cv2.convertScaleAbs(pixels, alpha=255 / _white(pixels)), np.uint8)
    low, high = pixels.min(), pixels.max()  # NaN fails every comparison
    if pixels.dtype.kind == "f" and 0 <= low <= high <= 1:
        return np.asarray(np.rint(pixels * 255), np.uint8)
    if 0 <= low <= high <= 255 and np.array_equal(pixels, whole := pixels.astype(np.uint8)):
        return whole
    raise InvalidInputError(
        f"{pixels.dtype} values from {low:g} to {high:g} are no picture, whose values lie "
        "between 0 and 1 or are whole numbers up to 255: convert it to 8-bit RGB"
    )


def _white(pixels: NDArray[np.uint16]) -> int:
    """Sensors of 10 to 14 bits often fill only the low bits, and nothing says how many."""
    brightest = int(pixels.max())
    bits = next(bits for bits in SENSOR_BITS if brightest < 2**bits)
    # A dark picture that was widened from 8 bits stays dark.
    if bits < 16 and any(brightest % by == 0 and not (pixels % by).any() for by in (256, 257)):
        bits = 16
    return (1 << bits) - 1


def on_grey(pixels: NDArray[np.uint8]) -> Rgb:
    """Grey, RGB or RGBA as RGB, with `BACKGROUND` showing through what is transparent."""
    if pixels.ndim == 2:
        return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB), np.uint8)
    if pixels.shape[2] == 3:
        return pixels
    alpha = cv2.cvtColor(cv2.extractChannel(pixels, 3), cv2.COLOR_GRAY2RGB)
    colour = cv2.multiply(cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), alpha, scale=1 / 255)
    behind = cv2.convertScaleAbs(alpha, alpha=-BACKGROUND / 255, beta=BACKGROUND)
    return np.asarray(cv2.add(colour, behind), np.uint8)
