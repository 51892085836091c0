"""The CLVision 2023 challenge's limits, and whether a run kept them."""

from typing import NamedTuple, TypedDict


class Limit(NamedTuple):
    title: str
    most: float


LIMITS = {
    "gpu_memory_mb": Limit("GPU memory, MB", 4000),
    "training_minutes": Limit("Training, minutes", 500),
    "stored_images": Limit("Stored images", 0),
    "stored_representations": Limit("Stored representations", 200),
}


class Usage(TypedDict):
    used: float | None
    limit: float
    kept: bool | None  # None for GPU memory without a GPU


def judged(**used: float | None) -> dict[str, Usage]:
    return {
        name: Usage(used=value, limit=most, kept=None if value is None else value <= most)
        for name, (_, most) in LIMITS.items()
        for value in [used[name]]
    }
