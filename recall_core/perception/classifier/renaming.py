"""What remembered objects are called after the model has changed."""

from collections.abc import Sequence

import numpy as np

from recall_core.model.predictor import Predictor
from recall_core.perception.classifier.memory import Entry

SAME_MEAN = 1e-4  # above the rounding of a mean that was whitened and back


def names_now(
    entries: Sequence[Entry], old: Predictor, new: Predictor, threshold: float
) -> dict[int, str]:
    """By id, without those that are no longer known.

    Names cannot tell: versions may be skipped, and a moved lesson takes only some objects along.
    """
    looks = {entry.id: entry.seen.features for entry in entries if entry.seen.features is not None}
    if not looks or (old.model_id, old.backbone) != (new.model_id, new.backbone):
        return {}
    guesses = new.predict(np.stack(list(looks.values())), threshold)
    names = {key: guess.label for key, guess in zip(looks, guesses, strict=True) if guess.known}
    changes = {e.id: (e.seen.name, names[e.id]) for e in entries if e.id in names}
    mistaken = _runners_up(old, new, {(was, now) for was, now in changes.values() if was != now})
    return {key: name for key, name in names.items() if changes[key] not in mistaken}


def _runners_up(
    old: Predictor, new: Predictor, changes: set[tuple[str, str]]
) -> set[tuple[str, str]]:
    """Where the new name's category has gained nothing, and wins only because a better one left."""
    if not changes or old.scorer is None or new.scorer is None:
        return set()
    before, after = old.scorer.category_means(), new.scorer.category_means()
    mistaken = set()
    for was, now in changes:
        same = np.linalg.norm(before - after[new.names.index(now)], axis=1) < SAME_MEAN
        if same.any() and not same[old.names.index(was)]:
            mistaken.add((was, now))
    return mistaken
