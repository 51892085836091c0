"""The range and the mean of every channel inside a network, over a set of photos."""

from pathlib import Path

import numpy as np
import safetensors.numpy

from recall_core.arrays import Floats, Tensors

COVERED_IMAGES = 0.99  # the share of photos in which a channel stays inside its range


def load_ranges(path: Path) -> Tensors:
    stored = safetensors.numpy.load_file(path)
    return {name: rows.astype(np.float32) for name, rows in stored.items()}


def summary(by_image: Floats) -> Floats:
    """The rows low, high and mean, from those of each photo."""
    lows, highs, means = by_image
    low, high = np.quantile(lows, 1 - COVERED_IMAGES, 0), np.quantile(highs, COVERED_IMAGES, 0)
    return np.stack([low, high, means.mean(axis=0)]).astype(np.float16)
