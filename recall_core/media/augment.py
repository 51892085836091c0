"""Other looks at an image: what a camera might see from a step away, or in other light."""

import cv2
import numpy as np

from recall_core.arrays import Rgb


def vary(image: Rgb, random: np.random.Generator) -> Rgb:
    height, width = image.shape[:2]
    zoom = float(np.exp(random.uniform(-0.3, 0.3)))
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), random.uniform(-20, 20), zoom)
    move = np.asarray(turn, np.float64)
    move[:, 2] += random.uniform(-0.08, 0.08, 2) * (width, height)
    moved = cv2.warpAffine(image, move, (width, height), borderMode=cv2.BORDER_REPLICATE)
    gain = np.exp(random.uniform(-0.4, 0.25) + random.uniform(-0.08, 0.08, 3))
    gamma = np.exp(random.uniform(-0.25, 0.25))
    return np.asarray(np.clip(255 * gain * (moved / 255) ** gamma, 0, 255), np.uint8)


def variations(images: list[Rgb], count: int) -> list[Rgb]:
    """`count` variations of `images`, taken in turn. The same images give the same result."""
    random = np.random.default_rng(0)
    return [vary(images[index % len(images)], random) for index in range(count)]
