"""Runs that differ only in their seed, taken together."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from recall_core.arrays import Floats
from recall_core.bench.running.limits import LIMITS
from recall_core.bench.running.result import Result

Spread = dict[str, float | None]
Rows = list[dict[str, object]]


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
    runs: list[Result]  # by seed

    @property
    def first(self) -> Result:
        return self.runs[0]

    def spread(self, measure: str) -> Spread:
        return _spread([getattr(run, measure) for run in self.runs])

    def text(self, measure: str) -> str:
        return _text(self.spread(measure), MEASURES[measure].decimals)

    def decisions(self) -> dict[str, str]:
        """The final accuracy of each way in which the same networks can decide."""
        return {
            name: _text(_spread([run.decisions[name] for run in self.runs]), 1)
            for name in self.first.decisions
        }

    def most_used(self, limit: str) -> str:
        measured = [used for run in self.runs if (used := run.limits[limit]["used"]) is not None]
        return f"{max(measured):.0f}" if measured else "no GPU"

    def verdict(self) -> str:
        """Whether every run kept the CLVision challenge's rules."""
        if self.first.pretrained:
            return "broken: pretrained"
        broken = [
            limit.title.partition(",")[0]
            for name, limit in LIMITS.items()
            if any(run.limits[name]["kept"] is False for run in self.runs)
        ]
        return f"broken: {', '.join(broken)}" if broken else "kept"

    def curves(self, name: str) -> Floats:
        """Seeds x sequences, with NaN where there was nothing to test."""
        return np.array([getattr(run, name) for run in self.runs], float)


def _spread(figures: list[float | None]) -> Spread:
    """The mean over the seeds, and the sample deviation if there are several."""
    values = [figure for figure in figures if figure is not None]
    return {
        "mean": float(np.mean(values)) if values else None,
        "deviation": float(np.std(values, ddof=1)) if len(values) > 1 else None,
    }


def _text(spread: Spread, decimals: int) -> str:
    numbers = [value for value in spread.values() if value is not None]
    return " ± ".join(f"{value:.{decimals}f}" for value in numbers) or "n/a"


def grouped_runs(runs: list[Result]) -> list[Group]:
    """The most accurate first. No two groups share a label."""
    by_configuration: dict[str, list[Result]] = {}
    for run in runs:
        key = json.dumps([run.method, run.settings, run.backbone], sort_keys=True)
        by_configuration.setdefault(key, []).append(run)
    several_backbones = len({run.backbone for run in runs if run.pretrained}) > 1
    groups, used = [], Counter[str]()
    for members in by_configuration.values():
        label = members[-1].label
        if several_backbones and members[0].pretrained:
            label += f" on {members[0].backbone}"
        used[label] += 1
        if used[label] > 1:  # a preset was edited between two commands
            label += f" #{used[label]}"
        by_seed = sorted(members, key=lambda run: run.seed)
        groups.append(Group(label, [replace(run, label=label) for run in by_seed]))
    return sorted(groups, key=lambda g: (-(g.spread("final_accuracy")["mean"] or 0), g.label))


def tables(groups: list[Group], challenge: bool) -> list[Rows]:
    """What fits in a terminal."""
    shown = ("final_accuracy", "average_accuracy", "forgetting", "learn_seconds")
    results: Rows = [
        {"Method": group.label, "Seeds": len(group.runs)}
        | {MEASURES[measure].title: group.text(measure) for measure in shown}
        | ({"Challenge's rules": group.verdict()} if challenge else {})
        for group in groups
    ]
    decisions: Rows = [
        {"Method": group.label, "Decision": name, "Final %": accuracy}
        for group in groups
        for name, accuracy in group.decisions().items()
    ]
    return [results, decisions] if decisions else [results]
