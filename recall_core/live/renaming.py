"""What became of each category between two versions of a model."""

import numpy as np

from recall_core.model.predictor import Predictor


def successors(old: Predictor, new: Predictor) -> dict[str, str]:
    """Each category's name in `new`, without the forgotten ones."""
    if old.model_id != new.model_id:
        return {}
    if old.names != new.names and _same_weights(old, new):
        return dict(zip(old.names, new.names, strict=True))
    return {name: name for name in set(old.names) & set(new.names)}


def _same_weights(old: Predictor, new: Predictor) -> bool:
    """Versions may be skipped, so the names cannot tell a rename from a forget and a teach."""
    if old.scorer is None or new.scorer is None or len(old.names) != len(new.names):
        return False
    return np.array_equal(old.scorer.category_means(), new.scorer.category_means())
