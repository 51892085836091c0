"""The nearest mean."""

from dataclasses import dataclass, replace

import numpy as np

from recall_core.arrays import no_progress, unit
from recall_core.learners.base import Hyperparameters, Learner, LearningMethod, Scorer, tunable
from recall_core.learners.embedding import embed


@dataclass(frozen=True)
class Sharpness(Hyperparameters):
    scale: float = tunable(20.0, gt=0)


@dataclass(frozen=True)
class Means(Learner, Scorer):
    sums: np.ndarray
    scale: float

    @classmethod
    def empty(cls, dimension, hyperparameters, tuning=None):
        return cls(np.zeros((0, dimension), np.float32), hyperparameters.scale)

    def learn(self, sequence, progress=no_progress):
        sums = np.pad(self.sums, ((0, max(0, max(sequence) + 1 - len(self.sums))), (0, 0)))
        sums[list(sequence)] += [embed(rows).sum(axis=0) for rows in sequence.values()]
        return replace(self, sums=sums)

    def keep(self, positions):
        return replace(self, sums=self.sums[positions])

    def scorer(self):
        return self

    def score(self, features, leading=None):
        cosines = embed(features[:, :leading]) @ unit(self.sums[:, :leading]).T
        return self.scale * cosines, cosines

    def category_means(self):
        return unit(self.sums)

    def tensors(self):
        return {"sums": self.sums, "scale": np.array([self.scale])}

    @classmethod
    def from_tensors(cls, tensors):
        return cls(tensors["sums"], float(tensors["scale"][0]))

    restore = from_tensors


TOY = LearningMethod("toy", Means, Means, Sharpness())
