"""DreamBooth: each subject is taught from one photo, and asked for in its others."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from features import Labelled, describe, photos
from measures import accuracy, known, right_and_known, teach

from recall_core.bench.data.feature_cache import FeatureCache

DRAWS = 10


class Figures(NamedTuple):
    top_1: float
    # With half of the subjects taught.
    right_and_known: float
    untaught_known: float


def one_photo_each(cache: FeatureCache, folder: Path) -> dict[str, Figures]:
    everyone = describe(cache, photos(folder), copies=True)
    unseen = everyone.rows(everyone.among(everyone.categories[15:]))  # no rule was chosen on them
    return {"all 30 subjects": _mean_of_draws(everyone), "the last 15": _mean_of_draws(unseen)}


def _mean_of_draws(subjects: Labelled) -> Figures:
    random, runs = np.random.default_rng(0), []
    for _ in range(DRAWS):
        names = random.permutation(subjects.categories).tolist()
        half, shown = names[: len(names) // 2], subjects.drawn(1, random)
        taught, asked = subjects.rows(shown), subjects.rows(~shown)
        model = teach(taught, half, 1)
        kept = right_and_known(model, asked.rows(asked.among(half)))
        passed = known(model, subjects.features[~subjects.among(half)])
        runs.append([accuracy(teach(taught, names, 1), asked), kept, passed])
    return Figures(*np.mean(runs, axis=0).tolist())
