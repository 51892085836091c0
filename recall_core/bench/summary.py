"""Runs that differ only in their seed, taken together."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recall_core.arrays import Floats
from recall_core.bench.run import Run


class Measure(NamedTuple):
    title: str
    decimals: int


MEASURES = {
    "final_accuracy": Measure("Final %", 1),
    "final_sequence_mean": Measure("Final, by sequence", 1),
    "average_accuracy": Measure("Average %", 1),
    "average_sequence_mean": Measure("Average, by sequence", 1),
    "forgetting": Measure("Forgetting", 1),
    "unknown_auroc": Measure("Unknown AUROC", 3),
    "learn_seconds": Measure("Learning, s", 1),
    "peak_memory_mb": Measure("Peak MB", 0),
    "model_size_mb": Measure("Model MB", 1),
}


@dataclass(frozen=True)
class Group:
    label: str
    runs: list[Run]  # by seed

    @property
    def first(self) -> Run:
        return self.runs[0]

    def spread(self, measure: str) -> dict[str, float | None]:
        """The mean over the seeds, and the sample deviation if there are several."""
        values = [run[measure] for run in self.runs if run[measure] is not None]
        return {
            "mean": float(np.mean(values)) if values else None,
            "deviation": float(np.std(values, ddof=1)) if len(values) > 1 else None,
        }

    def text(self, measure: str) -> str:
        numbers = [value for value in self.spread(measure).values() if value is not None]
        return " ± ".join(f"{value:.{MEASURES[measure].decimals}f}" for value in numbers) or "n/a"

    def curves(self, name: str) -> Floats:
        """Seeds x sequences, with NaN where there was nothing to test."""
        return np.array([run[name] for run in self.runs], float)


def grouped_runs(runs: list[Run]) -> list[Group]:
    """The most accurate first. No two groups share a label."""
    by_configuration: dict[str, list[Run]] = {}
    for run in runs:
        key = json.dumps([run["method"], run["settings"], run["backbone"]], sort_keys=True)
        by_configuration.setdefault(key, []).append(run)
    several_backbones = len({run["backbone"] for run in runs}) > 1
    groups, used = [], Counter[str]()
    for members in by_configuration.values():
        label = members[-1]["label"]
        if several_backbones:
            label += f" on {members[0]['backbone']}"
        used[label] += 1
        if used[label] > 1:  # a preset was edited between two commands
            label += f" #{used[label]}"
        by_seed = sorted(members, key=lambda run: run["seed"])
        groups.append(Group(label, [run | {"label": label} for run in by_seed]))
    return sorted(groups, key=lambda g: (-(g.spread("final_accuracy")["mean"] or 0), g.label))


def table(groups: list[Group]) -> list[dict[str, object]]:
    """What fits in a terminal."""
    shown = ("final_accuracy", "average_accuracy", "forgetting", "learn_seconds")
    return [
        {"Method": group.label, "Seeds": len(group.runs)}
        | {MEASURES[measure].title: group.text(measure) for measure in shown}
        for group in groups
    ]
