"""From right and wrong answers to the figures of a run. Accuracies are in %."""

from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from recall_core.arrays import Floats, Indices, Mask
from recall_core.bench.data.scenario import Scenario

Matrix = list[list[float | None]]  # [t][s]: on sequence s after sequence t; None without images


@dataclass
class Step:
    """What is measured at one sequence. A run from scratch need not be tested after each."""

    seconds: float = 0.0  # of learning
    gpu_bytes: int | None = None
    pooled: float | None = None
    by_sequence: list[float | None] = field(default_factory=list)
    logit_variance: float | None = None
    logit_drift: float | None = None
    unknown_auroc: float | None = None

    def score(self, scenario: Scenario, number: int, logits: Floats) -> None:
        """`logits` are of the `known` images. A category belongs to its first sequence."""
        labels = scenario.test_labels[scenario.known(number)]
        sequences = np.searchsorted(scenario.learned, labels, side="right")
        right = logits.argmax(axis=1) == labels
        self.pooled = percent(right)
        self.by_sequence = [percent(right[sequences == each]) for each in range(number + 1)]
        if logits.size and np.isfinite(logits).all():
            self.logit_variance = float(logits.var(dtype=np.float64))


@dataclass(frozen=True)
class Accuracies:
    final_accuracy: float | None
    final_sequence_mean: float | None
    average_accuracy: float | None
    average_sequence_mean: float | None
    forgetting: float | None
    accuracy_curve: list[float | None]
    sequence_mean_curve: list[float | None]
    accuracy_matrix: Matrix
    logit_variance: list[float | None]
    logit_drift: list[float | None]


def accuracies(steps: list[Step]) -> Accuracies:
    pooled, matrix = [step.pooled for step in steps], [step.by_sequence for step in steps]
    by_sequence = [_mean(row) for row in matrix]
    all_tested = all(matrix)
    return Accuracies(
        final_accuracy=pooled[-1],
        final_sequence_mean=by_sequence[-1],
        average_accuracy=_mean(pooled) if all_tested else None,
        average_sequence_mean=_mean(by_sequence) if all_tested else None,
        forgetting=forgetting(matrix) if all_tested else None,
        accuracy_curve=pooled,
        sequence_mean_curve=by_sequence,
        accuracy_matrix=matrix,
        logit_variance=[step.logit_variance for step in steps],
        logit_drift=[step.logit_drift for step in steps],
    )


def drift(before: Floats, after: Floats) -> float | None:
    """The root mean square of the change in the old categories' logits, for the same images."""
    change = after[:, : before.shape[1]] - before
    usable = change.size and np.isfinite(change).all()
    return float(np.sqrt(np.square(change, dtype=np.float64).mean())) if usable else None


def forgetting(matrix: Matrix) -> float | None:
    """The mean drop of each earlier sequence from its best accuracy before the last one."""
    *earlier, final = matrix
    drops: list[float | None] = [
        max(row[number] or 0 for row in earlier[number:]) - last
        for number, last in enumerate(final[:-1])
        if last is not None
    ]
    return _mean(drops)


def confusion(truth: Indices, guessed: Indices) -> list[list[int]]:
    """Rows of true label, guessed label and count, for the pairs that occur."""
    pairs, counts = np.unique(np.column_stack([truth, guessed]), axis=0, return_counts=True)
    rows: list[list[int]] = np.column_stack([pairs, counts]).tolist()
    return rows


def percent(right: Mask) -> float | None:
    return 100 * int(right.sum()) / len(right) if len(right) else None


def _mean(values: list[float | None]) -> float | None:
    present = [value for value in values if value is not None]
    return fmean(present) if present else None
