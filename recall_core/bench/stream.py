"""A dataset as the features that methods learn from."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from recall_core.arrays import Floats, Indices, Progress
from recall_core.bench.data import Dataset, Split, grouped
from recall_core.bench.feature_cache import FeatureCache
from recall_core.errors import DatasetError

OWN_FEATURES = "the dataset's own"


@dataclass(frozen=True)
class Stream:
    backbone: str
    train_features: Floats
    train_labels: Indices
    test_features: Floats
    test_labels: Indices
    sequences: list[list[int]]
    rows_per_image: float

    @classmethod
    def of(cls, dataset: Dataset, cache: FeatureCache | None, progress: Progress) -> Self:
        """Without a cache, the dataset brings finished features."""
        backbone = cache.backbone.name if cache else OWN_FEATURES

        def features(split: Split, part: str) -> Floats:
            if cache:
                rows = cache.features(split, progress, f"{part} features")
            else:
                rows = np.ascontiguousarray(split.samples, np.float32)
            if not np.isfinite(rows).all():
                raise DatasetError(f"the {part} features ({backbone}) hold NaN or infinite values")
            return rows

        return cls(
            backbone,
            features(dataset.train, "training"),
            dataset.train.labels,
            features(dataset.test, "test"),
            dataset.test.labels,
            [[int(label) for label in labels] for labels in dataset.sequences],
            dataset.rows_per_image,
        )

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(json.dumps([self.sequences, self.rows_per_image]).encode())
        for array in (self.train_features, self.train_labels, self.test_features, self.test_labels):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def shuffled(self, seed: int) -> Self:
        """The categories in another order, in sequences of the same sizes."""
        order = np.random.default_rng(seed).permutation(list(chain(*self.sequences))).tolist()
        return replace(self, sequences=grouped(order, list(map(len, self.sequences))))
