"""How much an image looks like a category's mean. Every method's `known` rests on this."""

import numpy as np

from recall_core.arrays import Floats, unit

BORDERLINE_COSINE = 0.6
# In these, an object's cosine falls further when the room changes, and so does a stranger's.
LOWER_BORDERLINES = {"resnet50-s34": 0.57, "dinov2-small": 0.4, "dinov2-base": 0.35}
# The third stage tells categories apart, but makes all things before one background look alike.
LEADING_FEATURES = {"resnet50-s34": 2048}


def embed(features: Floats) -> Floats:
    """Damp the few very large activations, and scale to length 1."""
    # Stored means depend on this power of 2/3, so it belongs to the model format.
    roots = np.cbrt(features, dtype=np.float32)  # `**` is ten times slower on so many zeros
    return unit(roots * np.abs(roots))


def familiarity(cosines: Floats, borderline: float = BORDERLINE_COSINE) -> Floats:
    """Map cosines to 0..1, with the borderline at one half."""
    return np.asarray(np.interp(cosines, [0, borderline, 1], [0, 0.5, 1]))
