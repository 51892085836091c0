"""The papers' own figures, to show beside ours."""

from dataclasses import dataclass
from pathlib import Path

import yaml


@dataclass(frozen=True)
class Published:
    final: float
    curve: list[float]
    deviation: float | None = None

    def __str__(self) -> str:
        return f"{self.final:.2f}" + (f" ± {self.deviation:.2f}" if self.deviation else "")


def published_for(dataset: str) -> dict[str, Published]:
    """By method."""
    datasets = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    return {method: Published(**figures) for method, figures in datasets.get(dataset, {}).items()}
