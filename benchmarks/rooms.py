"""DreamBooth: each subject is taught from one photo, and asked for in its others."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from features import Labelled, describe, photos
from measures import accuracy, known, right_and_known, teach
from validation import TUNING_SUBJECTS

from recall_core.bench.data.feature_cache import FeatureCache
from recall_core.model.judge import of_winners

DRAWS = 10
TRIALS = {7: 12, 12: 24}  # subjects taught: draws


class Figures(NamedTuple):
    top_1: float
    # With half of the subjects taught.
    right_and_known: float
    untaught_known: float


def one_photo_each(cache: FeatureCache, folder: Path) -> dict[str, Figures]:
    everyone = describe(cache, photos(folder), copies=True)
    unseen = everyone.rows(everyone.among(everyone.categories[15:]))  # no rule was chosen on them
    return {"all 30 subjects": _mean_of_draws(everyone), "the last 15": _mean_of_draws(unseen)}


def strict_cosine(cache: FeatureCache, folder: Path) -> float:
    """The lowest that refuses 95% of the untaught photos in each trial of the first 15 subjects."""
    subjects = describe(cache, photos(folder, TUNING_SUBJECTS), copies=True)
    random, bounds = np.random.default_rng(0), []
    for count, draws in TRIALS.items():
        cosines = []
        for _ in range(draws):
            names = random.permutation(subjects.categories)[:count].tolist()
            shown = subjects.drawn(1, random)
            predictor = teach(subjects.rows(shown), names, count).predictor
            assert predictor.scorer is not None
            untaught = subjects.features[~shown & ~subjects.among(names)]
            scored = predictor.scorer.score(untaught, predictor.familiarity.leading)
            cosines.append(of_winners(*scored))
        bounds.append(float(np.quantile(np.concatenate(cosines), 0.95)))
    return max(bounds)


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
