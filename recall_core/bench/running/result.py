"""All that one run gives."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from recall_core.arrays import Floats
from recall_core.atomic import write_atomically
from recall_core.bench.data.scenario import Scenario
from recall_core.bench.running.limits import Usage
from recall_core.bench.running.metrics import Accuracies, Step
from recall_core.errors import StoreError


@dataclass(frozen=True)
class Outcome:
    """Of learning a scenario. Only a run from scratch has the last three fields."""

    scenario: Scenario
    steps: list[Step]  # one for each sequence
    logits: Floats  # of all test images, at the end
    model_bytes: int
    gpu: str | None = None
    decisions: dict[str, float | None] = field(default_factory=dict)
    limits: dict[str, Usage] = field(default_factory=dict)


@dataclass(frozen=True)
class Result(Accuracies):
    """One entry of `runs` in results.json."""

    method: str
    label: str
    backbone: str
    pretrained: bool
    seed: int
    settings: dict[str, Any]
    rehearsal: bool
    note: str
    unknown_auroc: float | None
    learn_seconds: float
    confusion: list[list[int]]
    model_size_mb: float
    peak_memory_mb: float
    machine: str
    gpu: str | None
    decisions: dict[str, float | None]  # the final accuracy of other ways to decide
    limits: dict[str, Usage]
    kept_limits: bool | None


def store(path: Path, content: bytes) -> None:
    try:
        write_atomically(path, content)
    except OSError as error:
        raise StoreError(f"cannot write the results to {path}: {error.strerror}") from error
