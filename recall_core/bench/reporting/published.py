"""The papers' own figures, to show beside ours."""

from dataclasses import dataclass, field
from pathlib import Path

import yaml

from recall_core.cir.streams import OFFICIAL, Recipe


@dataclass(frozen=True)
class Published:
    final: float
    curve: list[float] | None = None
    deviation: float | None = None
    decisions: dict[str, float] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.final:.2f}" + (f" ± {self.deviation:.2f}" if self.deviation else "")


def published_for(dataset: str, stream: Recipe | None = None) -> dict[str, Published]:
    """By method. A stream of the user's own has none."""
    if stream != OFFICIAL.get(dataset):
        return {}
    datasets = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    return {method: Published(**figures) for method, figures in datasets.get(dataset, {}).items()}
