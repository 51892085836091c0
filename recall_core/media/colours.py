"""A thing's colours, in a form that light and a turn change little."""

import cv2
import numpy as np

from recall_core.arrays import Floats, Rgb


def hues_of(pixels: Rgb) -> Floats:
    """The root of a hue and saturation histogram: the dot product of two is 1 if they match."""
    hsv = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV)
    counts = cv2.calcHist([hsv], [0, 1], None, [12, 3], [0, 180, 0, 256]).ravel()
    roots: Floats = np.sqrt(counts / counts.sum())
    return roots
