"""Names for the arrays that cross module borders."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rgb = NDArray[np.uint8]  # height x width x 3
Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Tensors = dict[str, NDArray[Any]]

Progress = Callable[[str, int, int], None]  # stage, done, total


def no_progress(stage: str, done: int, total: int) -> None:
    """The `Progress` of a caller who does not watch."""


def unit(vectors: Floats) -> Floats:
    """Scale each row to length 1. A row of zeros stays zeros."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Floats = vectors / np.maximum(lengths, 1e-12)
    return scaled
