"""Peers that learn in closed form."""

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from scipy.linalg import blas, cho_factor, cho_solve

from recall_core.arrays import Floats, Indices, unit
from recall_core.bench.methods.base import Method, MethodSettings, Task
from recall_core.errors import InvalidInputError

ROWS_AT_ONCE = 4096


class NearestMean(Method):
    name = "nearest-mean"
    note = "The cosine to each category's mean."

    def __init__(self, task: Task, settings: MethodSettings) -> None:
        self.sums = np.zeros((task.categories, task.dimension), np.float32)

    def learn(self, features: Floats, labels: Indices) -> None:
        for label in np.unique(labels):
            self.sums[label] += unit(features[labels == label]).sum(axis=0)

    def logits(self, features: Floats) -> Floats:
        return np.asarray(unit(features) @ unit(self.sums).T)

    def size(self) -> int:
        return self.sums.nbytes


class RanPac(Method):
    """McDonnell et al., NeurIPS 2023: ridge regression on a fixed random ReLU layer."""

    name = "ranpac"
    note = "No adaptation of the backbone; one ridge for all sequences, not a search in each."

    class Settings(MethodSettings):
        width: PositiveInt = 10_000
        ridge: PositiveFloat = 0.3  # as a multiple of the Gram matrix's mean diagonal

    def __init__(self, task: Task, settings: Settings) -> None:
        super().__init__(task, settings)
        random = np.random.default_rng(task.seed)
        self.projection = random.standard_normal((task.dimension, settings.width), np.float32)
        self.gram = np.zeros((settings.width, settings.width), np.float32, order="F")
        self.sums = np.zeros((settings.width, task.categories), np.float32)

    def learn(self, features: Floats, labels: Indices) -> None:
        for start in range(0, len(labels), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            hidden = self._hidden(features[rows]).T
            self.gram = blas.ssyrk(1, hidden, 1, self.gram, overwrite_c=True)
            self.sums += hidden @ (labels[rows, None] == np.arange(self.task.categories))
        damped = self.gram.copy(order="F")
        damped[np.diag_indices_from(damped)] += self.settings.ridge * self.gram.diagonal().mean()
        try:
            factor = cho_factor(damped, overwrite_a=True, check_finite=False)
        except np.linalg.LinAlgError as error:
            raise InvalidInputError("ranpac's ridge is too small for these features") from error
        self.weights: Floats = cho_solve(factor, self.sums, check_finite=False)

    def logits(self, features: Floats) -> Floats:
        return self._hidden(features) @ self.weights

    def size(self) -> int:
        return self.projection.nbytes + self.gram.nbytes + self.sums.nbytes

    def _hidden(self, features: Floats) -> Floats:
        return np.asarray(np.maximum(features @ self.projection, 0))


METHODS = [NearestMean, RanPac]
