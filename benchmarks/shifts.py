"""ETH-80's photos as another camera or room would show them, and walls with nothing on them."""

import zlib
from functools import cache

import cv2
import imgviz
import numpy as np

from recall_core.arrays import Rgb


def _random(image: Rgb) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(image.tobytes()))


def dim_light(image: Rgb) -> Rgb:
    """Dark, warm and noisy."""
    lit = 255 * (image / 255) ** 1.3 * np.array([0.75, 0.62, 0.45])
    return np.asarray(np.clip(lit + _random(image).normal(0, 3, image.shape), 0, 255), np.uint8)


def farther_away(image: Rgb) -> Rgb:
    """At 70% of the size."""
    border = round(0.22 * len(image))
    return np.pad(image, ((border, border), (border, border), (0, 0)), "edge")


def other_background(image: Rgb) -> Rgb:
    """Cut out by GrabCut, and put before a piece of a cluttered photo."""
    height, width = image.shape[:2]
    cut = np.zeros((height, width), np.uint8)
    cv2.setRNGSeed(0)
    inner, models = (6, 6, width - 12, height - 12), np.zeros((2, 1, 65))
    cv2.grabCut(image, cut, inner, models[0], models[1], 2, cv2.GC_INIT_WITH_RECT)
    clutter = _clutter()
    y, x = _random(image).integers(np.subtract(clutter.shape[:2], (height, width)))
    return np.where((cut % 2 == 1)[..., None], image, clutter[y : y + height, x : x + width])


@cache
def _clutter() -> Rgb:
    return np.asarray(imgviz.data.arc2017()["rgb"])


def blank_walls(count: int) -> list[Rgb]:
    """Drawn, not photographed: a pale or dark tint, uneven light and sensor noise."""
    random = np.random.default_rng(1)
    ramp = np.linspace(-1, 1, 224)
    walls = []
    for _ in range(count):
        paint = random.uniform(20, 240) + random.uniform(-25, 25, 3)
        light = np.add.outer(*np.outer(random.uniform(-25, 25, 2), ramp))[..., None]
        noise = random.normal(0, random.uniform(0, 5), (224, 224, 3))
        walls.append(np.clip(paint + light + noise, 0, 255).astype(np.uint8))
    return walls
