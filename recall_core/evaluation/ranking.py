"""How well scores tell two kinds of image apart, whatever the threshold."""

import numpy as np

from recall_core.arrays import Floats, Mask


def auroc(scores: Floats, known: Mask) -> float | None:
    """The chance that a known image outscores an unknown one; a tie counts half."""
    knowns, unknowns = scores[known], np.sort(scores[~known])
    if not len(knowns) or not len(unknowns) or not np.isfinite(scores).all():
        return None
    beaten = np.searchsorted(unknowns, knowns, "left") + np.searchsorted(unknowns, knowns, "right")
    return float(beaten.mean()) / (2 * len(unknowns))
