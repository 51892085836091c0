"""What the runner drives, and the trainer of the methods that learn from features."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from recall_core.arrays import Floats
from recall_core.bench.data.scenario import Scenario
from recall_core.bench.data.stream import Stream
from recall_core.bench.methods.base import Method, Task
from recall_core.bench.running.metrics import UNTESTED, Step, drift
from recall_core.bench.running.result import Challenge
from recall_core.errors import InvalidInputError


@dataclass
class Record:
    """What is measured at one experience."""

    seconds: float
    gpu_bytes: int | None = None
    step: Step = UNTESTED
    unknown_auroc: float | None = None


class Trainer(ABC):
    """One method in one scenario. A `number` is an experience's."""

    scenario: Scenario
    test_every = 1

    @abstractmethod
    def learn(self, number: int) -> Record: ...

    @abstractmethod
    def logits(self, number: int) -> Floats:
        """The known test images x the categories learned so far."""

    @abstractmethod
    def confidence(self, number: int) -> Floats:
        """For every test image, known or not."""

    @abstractmethod
    def size(self) -> int: ...

    def step(self, number: int, logits: Floats) -> Step:
        return Step.after(number, self.scenario, logits)

    def resume(self) -> dict[int, Record]:
        """Take up what an interrupted run has saved."""
        return {}

    def save(self, number: int, record: Record) -> None:
        """For `resume`."""

    def challenge(self, records: list[Record]) -> Challenge | None:
        return None


class FeatureTrainer(Trainer):
    def __init__(self, kind: type[Method], settings: Any, stream: Stream, seed: int) -> None:
        self.scenario, self._stream = Scenario.of(stream, seed), stream
        sizes = tuple(np.diff(self.scenario.learned, prepend=0).tolist())
        dimension = stream.train_inputs.shape[1]
        task = Task(dimension, sizes, seed, stream.rows_per_image, stream.traits)
        self._method = kind(task, settings)
        self._last_logits: Floats | None = None

    def learn(self, number: int) -> Record:
        rows = self.scenario.experiences[number]
        features, labels = self._stream.train_inputs[rows], self.scenario.train_labels[rows]
        started = time.perf_counter()
        self._method.learn(features, labels)
        return Record(time.perf_counter() - started)

    def logits(self, number: int) -> Floats:
        known, learned = self.scenario.known(number), self.scenario.learned[number]
        if not known.any():
            return np.zeros((0, learned), np.float32)
        logits = np.asarray(self._method.logits(self._stream.test_inputs[known]))[..., :learned]
        if logits.shape != (known.sum(), learned):
            raise InvalidInputError(
                f"{self._method.name} gave logits of shape {logits.shape} for {known.sum()} "
                f"images and {learned} categories"
            )
        return logits

    def step(self, number: int, logits: Floats) -> Step:
        step, before = super().step(number, logits), self._last_logits
        self._last_logits = logits.copy()  # a method may reuse its array
        if before is None:
            return step
        earlier = self.scenario.known(number - 1)[self.scenario.known(number)]
        return replace(step, logit_drift=drift(before, logits[earlier]))

    def confidence(self, number: int) -> Floats:
        return self._method.confidence(self._stream.test_inputs, self.scenario.learned[number])

    def size(self) -> int:
        return self._method.size()
