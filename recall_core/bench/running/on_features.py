"""A run of a method that learns from frozen features."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from recall_core.arrays import Floats
from recall_core.bench.data.scenario import Scenario
from recall_core.bench.data.stream import Stream
from recall_core.bench.methods.base import Method, Task
from recall_core.bench.running.metrics import Step, drift
from recall_core.bench.running.result import Outcome
from recall_core.errors import InvalidInputError
from recall_core.evaluation.ranking import auroc


def learn_and_test(
    kind: type[Method],
    settings: Any,
    stream: Stream,
    seed: int,
    progress: Callable[[int, int], None],
) -> Outcome:
    scenario, steps = Scenario.of(stream, seed), []
    sizes = tuple(np.diff(scenario.learned, prepend=0).tolist())
    task = Task(stream.train_inputs.shape[1], sizes, seed, stream.rows_per_image, stream.traits)
    method = kind(task, settings)
    logits = np.zeros((0, 0), np.float32)
    for number, rows in scenario.experiences.items():
        progress(number, len(sizes))
        features, labels = stream.train_inputs[rows], scenario.train_labels[rows]
        started = time.perf_counter()
        method.learn(features, labels)
        steps.append(step := Step(time.perf_counter() - started))
        known, learned = scenario.known(number), scenario.learned[number]
        before, logits = logits, _logits(method, stream.test_inputs[known], learned)
        step.score(scenario, number, logits)
        if number:
            step.logit_drift = drift(before, logits[scenario.known(number - 1)[known]])
        if scenario.is_halfway(number):
            step.unknown_auroc = auroc(method.confidence(stream.test_inputs, learned), known)
    progress(len(sizes), len(sizes))
    return Outcome(scenario, steps, logits, method.size())


def _logits(method: Method, features: Floats, learned: int) -> Floats:
    if not len(features):
        return np.zeros((0, learned), np.float32)
    logits = np.array(method.logits(features))[..., :learned]  # a copy, as it may reuse its array
    if logits.shape != (len(features), learned):
        raise InvalidInputError(
            f"{method.name} gave logits of shape {logits.shape} for {len(features)} "
            f"images and {learned} categories"
        )
    return logits
