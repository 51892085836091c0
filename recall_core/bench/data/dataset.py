"""A dataset, and the ways to cut it up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from recall_core.arrays import Indices, Rgb
from recall_core.errors import DatasetError
from recall_core.media.images import read_image

VALIDATION_SHARE = 0.2


@dataclass(frozen=True)
class Split:
    """The training or the test part of a dataset.

    Attributes:
        samples: Image files, an N x H x W x 3 array of RGB, or N x D finished features.
        labels: One for each sample.
        read: Turns a file into an RGB uint8 array.
        identify: Gives bytes that change whenever a file's image does, for the feature cache.

    >>> import numpy as np
    >>> Split(np.eye(3), labels=[0, 1, 1]).has_features
    True
    """

    samples: Sequence[Path] | NDArray[Any]
    labels: Indices
    read: Callable[[Path], Rgb] = read_image
    identify: Callable[[Path], bytes] = Path.read_bytes

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", np.asarray(self.labels, np.int64))
        if self.labels.shape != (len(self.samples),):
            raise DatasetError(f"{len(self.samples)} samples have {self.labels.size} labels")

    @property
    def has_features(self) -> bool:
        return isinstance(self.samples, np.ndarray) and self.samples.ndim == 2

    def image(self, number: int) -> Rgb:
        sample = self.samples[number]
        return sample if isinstance(sample, np.ndarray) else self.read(sample)

    def take(self, rows: Indices) -> Self:
        if isinstance(self.samples, np.ndarray):
            return replace(self, samples=self.samples[rows], labels=self.labels[rows])
        return replace(self, samples=[self.samples[row] for row in rows], labels=self.labels[rows])

    def cut(self, share: float) -> tuple[Self, Self]:
        """The first `share` of each category, and the rest.

        Neighbours stay together, since they are often frames of one recording.
        """
        first = np.zeros(len(self.labels), bool)
        for label in np.unique(self.labels):
            rows = np.flatnonzero(self.labels == label)
            first[rows[: max(1, round(share * len(rows)))]] = True
        return self.take(np.flatnonzero(first)), self.take(np.flatnonzero(~first))


@dataclass(frozen=True)
class Dataset:
    """What a plugin's loader returns.

    Attributes:
        categories: The names, which labels index.
        train, test: A `Split` each.
        sequences: The labels that arrive together; each is in exactly one.
        preset: The default for the methods' settings.
        rows_per_image: Above 1 where finished features include augmented copies.

    >>> import numpy as np
    >>> both = Split(np.eye(3), labels=[0, 1, 2])
    >>> Dataset(["mug", "key", "pen"], both, both, sequences=[[0, 1], [2]]).preset
    'folder'
    """

    categories: Sequence[str]
    train: Split
    test: Split
    sequences: Sequence[Sequence[int]]
    preset: str = "folder"
    rows_per_image: float = 1.0

    def __post_init__(self) -> None:
        labels = list(range(len(self.categories)))
        if sorted(chain(*self.sequences)) != labels or not all(map(len, self.sequences)):
            raise DatasetError("each category must be in exactly one sequence, and none be empty")
        if not np.isin(np.concatenate([self.train.labels, self.test.labels]), labels).all():
            raise DatasetError(f"the labels must be from 0 to {len(labels) - 1}")
        if len(missing := np.setdiff1d(labels, self.train.labels)):
            raise DatasetError(f"{self.categories[missing[0]]!r} has no training image")
        if not len(self.test.labels):
            raise DatasetError("there is no image to test on")

    def in_sequences_of(self, size: int) -> Self:
        return replace(self, sequences=in_groups(list(chain(*self.sequences)), size))

    def for_validation(self) -> Self:
        """The last fifth of each category's training images takes the place of the test images."""
        train, validation = self.train.cut(1 - VALIDATION_SHARE)
        return replace(self, train=train, test=validation)

    def thinned(self, share: float) -> Self:
        return replace(self, train=self.train.cut(share)[0], test=self.test.cut(share)[0])


def in_groups(labels: Sequence[int], size: int) -> list[list[int]]:
    return [list(labels[start : start + size]) for start in range(0, len(labels), size)]
