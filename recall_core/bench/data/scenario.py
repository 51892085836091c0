"""What one run is taught and when, with labels that count up as the categories arrive."""

from dataclasses import dataclass, replace

import numpy as np
from typing_extensions import Self

from recall_core.arrays import Indices, Mask
from recall_core.bench.data.stream import Stream
from recall_core.cir.streams import Planned


@dataclass(frozen=True)
class Scenario:
    order: Indices  # the dataset's labels, by arrival
    learned: list[int]  # how many categories have arrived after each of the stream's sequences
    experiences: dict[int, Indices]  # the training samples, by the sequence at which they come
    train_labels: Indices
    test_labels: Indices
    stored_images: int = 0  # that had to be kept for a later experience

    @classmethod
    def of(cls, stream: Stream, seed: int) -> Self:
        """With repetition, the seed draws each experience's images."""
        order, labels = np.array(stream.arrivals), stream.train_labels
        numbered = np.argsort(order)
        learned = np.maximum.accumulate([numbered[taught].max() + 1 for taught in stream.sequences])
        rows: list[Indices]
        if stream.counts is None:
            rows = [np.flatnonzero(np.isin(labels, taught)) for taught in stream.sequences]
        else:
            random = np.random.default_rng(seed)
            rows = [p.rows(labels, random) for p in map(Planned, stream.sequences, stream.counts)]
        test_labels = numbered[stream.test_labels]
        return cls(order, learned.tolist(), dict(enumerate(rows)), numbered[labels], test_labels)

    def joint(self) -> Self:
        """One experience, at the end, of every image that came."""
        rows = np.unique(np.concatenate(list(self.experiences.values())))
        return replace(self, experiences={self.last: rows}, stored_images=len(rows))

    @property
    def last(self) -> int:
        return len(self.learned) - 1

    def known(self, number: int) -> Mask:
        """The test images of the categories that have arrived after this sequence."""
        return self.test_labels < self.learned[number]

    def is_halfway(self, number: int) -> bool:
        return number + 1 == len(self.learned) // 2
