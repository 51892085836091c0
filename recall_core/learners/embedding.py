"""The space in which every method's means lie, and its cosines are taken."""

import numpy as np

from recall_core.arrays import Floats, unit


def embed(features: Floats) -> Floats:
    """Damp the few very large activations, and scale to length 1."""
    # Stored means depend on this power of 2/3, so it belongs to the model format.
    roots = np.cbrt(features, dtype=np.float32)  # `**` is ten times slower on so many zeros
    return unit(roots * np.abs(roots))
