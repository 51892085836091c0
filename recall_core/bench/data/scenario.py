"""What one run is taught and when, with labels that count up as the categories arrive."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recall_core.arrays import Floats, Indices, Mask
from recall_core.bench.data.stream import Stream
from recall_core.bench.running import metrics
from recall_core.cir.streams import Planned


@dataclass(frozen=True)
class Course:
    order: Indices  # the dataset's labels, by arrival
    learned: list[int]  # how many categories have arrived after each sequence
    rows: list[Indices]  # each sequence's training samples
    train_labels: Indices
    test_labels: Indices

    @classmethod
    def of(cls, stream: Stream, seed: int) -> Self:
        """With repetition, the seed draws each experience's images."""
        order = np.array(stream.arrivals)
        numbered = np.argsort(order)
        learned = np.maximum.accumulate([numbered[labels].max() + 1 for labels in stream.sequences])
        labels = stream.train_labels
        rows: list[Indices]
        if stream.counts is None:
            rows = [np.flatnonzero(np.isin(labels, taught)) for taught in stream.sequences]
        else:
            random, planned = (
                np.random.default_rng(seed),
                map(Planned, stream.sequences, stream.counts),
            )
            rows = [experience.rows(labels, random) for experience in planned]
        return cls(order, learned.tolist(), rows, numbered[labels], numbered[stream.test_labels])

    def known(self, number: int) -> Mask:
        """The test images of the categories that have arrived after this sequence."""
        return self.test_labels < self.learned[number]

    def is_halfway(self, number: int) -> bool:
        return number + 1 == len(self.rows) // 2

    def step(self, number: int, logits: Floats) -> metrics.Step:
        """`logits` are of the `known` images. A category belongs to its first sequence."""
        labels = self.test_labels[self.known(number)]
        sequences = np.searchsorted(self.learned, labels, side="right")
        return metrics.Step.of(logits, labels, sequences, number + 1)

    def confusion(self, logits: Floats) -> list[list[int]]:
        return metrics.confusion(self.order[self.test_labels], self.order[logits.argmax(axis=1)])
