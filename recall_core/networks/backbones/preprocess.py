"""The one way from an image to the network's input."""

import numpy as np
from PIL import Image

from recall_core.arrays import Floats, Rgb
from recall_core.networks.backbones.record import Preprocessing


def resize(image: Rgb, size: int) -> Rgb:
    """Fit the whole image into a square: nothing that the user showed is cut off."""
    if image.shape[:2] == (size, size):
        return image
    return np.asarray(Image.fromarray(image).resize((size, size), Image.Resampling.BICUBIC))


def preprocess(image: Rgb, steps: Preprocessing) -> Floats:
    """Return a 3 x size x size array."""
    planes = np.ascontiguousarray(resize(image, steps.size).transpose(2, 0, 1), dtype=np.float32)
    planes -= 255 * np.array(steps.mean, np.float32)[:, None, None]
    planes /= 255 * np.array(steps.deviation, np.float32)[:, None, None]
    return planes
