"""A thing's colours, in a form that light and a turn change little."""

import cv2
import numpy as np

from recall_core.arrays import Floats, Rgb
from recall_core.geometry.boxes import Box


def colours_in(image: Rgb, box: Box) -> Floats:
    """Of its middle, where the background is least. The box must lie in the image."""
    return colours_of(np.asarray(cv2.resize(image[box.scaled(0.7).slices], (32, 32)), np.uint8))


def colours_of(pixels: Rgb) -> Floats:
    """The root of a hue and saturation histogram: the dot product of two is 1 if they match."""
    hsv = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV)
    counts = cv2.calcHist([hsv], [0, 1], None, [12, 3], [0, 180, 0, 256]).ravel()
    roots: Floats = np.sqrt(counts / counts.sum())
    return roots
