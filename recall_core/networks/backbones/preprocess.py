"""The one way from an image to the network's input."""

import cv2
import numpy as np
from PIL import Image

from recall_core.arrays import Floats, Rgb
from recall_core.networks.backbones.record import Preprocessing


def resize(image: Rgb, size: int) -> Rgb:
    """Fit the whole image into a square: nothing that the user showed is cut off."""
    if image.shape[:2] == (size, size):
        return image
    return np.asarray(Image.fromarray(image).resize((size, size), Image.Resampling.BICUBIC))


def resize_quickly(image: Rgb, size: int) -> Rgb:
    """For live frames: a third of the time, and the features differ less than by sensor noise."""
    return resize(_averaged(image, size), size)


def shrink_roughly(square: Rgb, size: int) -> Rgb:
    """For many crops per frame, of which few get described. A small one stays as it is."""
    if len(square) <= size:
        return square
    return np.asarray(cv2.resize(_averaged(square, size), (size, size)), np.uint8)


def _averaged(image: Rgb, size: int) -> Rgb:
    if (factor := min(image.shape[:2]) // size) < 2:
        return image
    averaged = cv2.resize(image, None, None, 1 / factor, 1 / factor, cv2.INTER_AREA)
    return np.asarray(averaged, np.uint8)


def preprocess(image: Rgb, steps: Preprocessing) -> Floats:
    """Return a 3 x size x size array."""
    planes = np.ascontiguousarray(resize(image, steps.size).transpose(2, 0, 1), dtype=np.float32)
    planes -= 255 * np.array(steps.mean, np.float32)[:, None, None]
    planes /= 255 * np.array(steps.deviation, np.float32)[:, None, None]
    return planes
