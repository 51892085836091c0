"""The CLVision 2023 challenge's limits, and whether a run kept them."""

from typing import Any, NamedTuple


class Limit(NamedTuple):
    title: str
    most: float


LIMITS = {
    "gpu_memory_mb": Limit("GPU memory, MB", 4000),
    "training_minutes": Limit("Training, minutes", 500),
    "stored_images": Limit("Stored images", 0),
    "stored_representations": Limit("Stored representations", 200),
}


def judged(**used: float | None) -> dict[str, Any]:
    """Without a GPU, there is no GPU memory to judge."""
    limits = {
        name: {"used": value, "limit": most, "kept": None if value is None else value <= most}
        for name, (_, most) in LIMITS.items()
        for value in [used[name]]
    }
    return {"limits": limits, "kept_limits": all(v["kept"] is not False for v in limits.values())}
