"""A dataset as the features, or the small images, that methods learn from."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from recall_core.arrays import Indices, Progress
from recall_core.bench.data.dataset import Dataset, Split
from recall_core.bench.data.feature_cache import FeatureCache
from recall_core.cir.settings import SIDE
from recall_core.cir.streams import Planned
from recall_core.errors import DatasetError
from recall_core.networks.backbones.preprocess import resize
from recall_core.networks.backbones.record import Traits

OWN_FEATURES = "the dataset's own"
NO_BACKBONE = "none"


@dataclass(frozen=True)
class Stream:
    backbone: str
    train_inputs: NDArray[Any]
    train_labels: Indices
    test_inputs: NDArray[Any]
    test_labels: Indices
    sequences: list[list[int]]
    rows_per_image: float
    counts: list[list[int]] | None = None  # with repetition: images per entry of `sequences`
    traits: Traits = Traits()  # the backbone's

    @classmethod
    def of(cls, dataset: Dataset, backbone: str, train: NDArray[Any], test: NDArray[Any]) -> Self:
        sequences = [[int(label) for label in labels] for labels in dataset.sequences]
        parts = train, dataset.train.labels, test, dataset.test.labels
        return cls(backbone, *parts, sequences, dataset.rows_per_image)

    @classmethod
    def of_features(cls, dataset: Dataset, cache: FeatureCache | None, progress: Progress) -> Self:
        """Without a cache, the dataset brings finished features."""
        backbone = cache.label if cache else OWN_FEATURES

        def features(split: Split, part: str) -> NDArray[Any]:
            if cache:
                rows = cache.features(split, progress, f"{part} features")
            else:
                rows = np.ascontiguousarray(split.samples, np.float32)
            if not np.isfinite(rows).all():
                raise DatasetError(f"the {part} features ({backbone}) hold NaN or infinite values")
            return rows

        train, test = features(dataset.train, "training"), features(dataset.test, "test")
        stream = cls.of(dataset, backbone, train, test)
        return replace(stream, traits=cache.backbone.traits) if cache else stream

    @classmethod
    def of_images(cls, dataset: Dataset, progress: Progress) -> Self:
        def images(split: Split, part: str) -> NDArray[Any]:
            shrunk = np.empty((len(split.labels), SIDE, SIDE, 3), np.uint8)
            for number in range(len(shrunk)):
                shrunk[number] = resize(split.image(number), SIDE)
                progress(f"{part} images", number + 1, len(shrunk))
            return shrunk

        train, test = images(dataset.train, "training"), images(dataset.test, "test")
        return cls.of(dataset, NO_BACKBONE, train, test)

    @property
    def arrivals(self) -> list[int]:
        """Each label once, in the order in which they first come."""
        return list(dict.fromkeys(chain(*self.sequences)))

    @cached_property
    def digest(self) -> str:
        plan = [self.sequences, self.rows_per_image, *(self.counts or [])]
        digest = hashlib.sha256(json.dumps(plan).encode())
        for array in (self.train_inputs, self.train_labels, self.test_inputs, self.test_labels):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def repeating(self, experiences: list[Planned]) -> Self:
        sequences, counts = map(list, zip(*experiences, strict=True))
        return replace(self, sequences=sequences, counts=counts)

    def shuffled(self, seed: int) -> Self:
        """Each category takes another's place."""
        drawn = np.random.default_rng(seed).permutation(self.arrivals).tolist()
        new = dict(zip(self.arrivals, drawn, strict=True))
        return replace(self, sequences=[[new[old] for old in labels] for labels in self.sequences])
