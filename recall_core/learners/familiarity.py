"""How much an image looks like a category's mean. Every method's `known` rests on this."""

import numpy as np

from recall_core.arrays import Floats, unit

# Stored means depend on the power, so it belongs to the model format.
POWER = 2 / 3
BORDERLINE_COSINE = 0.6


def embed(features: Floats) -> Floats:
    """Damp the few very large activations, and scale to length 1."""
    features = features.astype(np.float32)
    return unit(np.sign(features) * np.abs(features) ** np.float32(POWER))


def familiarity(cosines: Floats) -> Floats:
    """Map cosines to 0..1, with the borderline at one half."""
    return np.asarray(np.interp(cosines, [0, BORDERLINE_COSINE, 1], [0, 0.5, 1]))
