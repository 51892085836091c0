"""All that one run gives."""

from dataclasses import asdict, dataclass, fields
from typing import Any

from recall_core.bench.data.stream import NO_BACKBONE
from recall_core.bench.running.limits import Usage, all_kept
from recall_core.bench.running.metrics import Accuracies


@dataclass(frozen=True)
class Challenge:
    """What only a run from scratch has."""

    gpu: str | None
    decisions: dict[str, float | None]  # the final accuracy of other ways to decide
    limits: dict[str, Usage]


@dataclass(frozen=True)
class Result(Accuracies):
    method: str
    label: str
    backbone: str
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
    challenge: Challenge | None

    @property
    def pretrained(self) -> bool:
        return self.backbone != NO_BACKBONE

    def to_json(self) -> dict[str, Any]:
        """One entry of `runs` in results.json."""
        flat = asdict(self)
        if challenge := flat.pop("challenge"):
            flat |= {**challenge, "kept_limits": all_kept(challenge["limits"])}
        return flat | {"pretrained": self.pretrained}

    @classmethod
    def from_json(cls, flat: dict[str, Any]) -> "Result":
        own = {field.name: flat[field.name] for field in fields(cls) if field.name in flat}
        if "limits" not in flat:
            return cls(**own, challenge=None)
        return cls(**own, challenge=Challenge(flat["gpu"], flat["decisions"], flat["limits"]))
