"""What somebody has ruled out with "not this". docs/methods.md has the rule."""

from dataclasses import dataclass

import numpy as np

from recall_core.arrays import Floats, Indices, unit
from recall_core.learners.base import Scorer
from recall_core.learners.embedding import embed

ALL = -1  # in `against`


@dataclass(frozen=True)
class Vetoes:
    means: Floats  # a row for each "not this": the mean of its embedded views
    against: Indices  # for each, a position in the predictor's names, or ALL

    def __len__(self) -> int:
        return len(self.against)


class Objector:
    def __init__(self, vetoes: Vetoes, scorer: Scorer) -> None:
        self._scorer, self._against = scorer, vetoes.against
        self._ruled_out = unit(scorer.whitened(vetoes.means))
        self._taught = unit(scorer.whitened(scorer.category_means()))

    def ceilings(self, features: Floats, categories: Indices) -> Floats:
        """The highest score that each image may have as its category."""
        images = unit(self._scorer.whitened(embed(features, self._scorer.power)))
        applies = (self._against == ALL) | (self._against == categories[:, None])
        nearest = np.where(applies, images @ self._ruled_out.T, -1).max(axis=1, initial=-1)
        lead = (images * self._taught[categories]).sum(axis=1) - nearest
        return np.asarray(np.clip(0.5 + 10 * lead, 0, 1))
