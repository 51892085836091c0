"""The time and size figures of docs/results.md."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from recall_core.backbones.export import build_network
from recall_core.backbones.spec import RESNET50
from recall_core.store.model_store import MODEL_FILE, ModelStore
from recall_core.teaching.views import Views

random = np.random.default_rng(0)


def views(count: int) -> Views:
    """Neither time nor size depends on the values."""
    return Views.of(random.exponential(size=(count, RESNET50.dimension)).astype(np.float32))


def median_seconds(work: Callable[[], object], runs: int) -> float:
    seconds = []
    for _ in range(runs):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return float(np.median(seconds))


def store_of_100(folder: Path, views_each: int) -> ModelStore:
    store = ModelStore.open(folder)
    store.change(lambda model: model.taught({str(n): views(views_each) for n in range(100)}))
    print(f"100 categories of {views_each} views: {(folder / MODEL_FILE).stat().st_size} bytes")
    return store


def main() -> None:
    network, image = build_network(RESNET50), torch.rand(1, 3, 224, 224)
    with torch.inference_mode():
        one_pass = median_seconds(lambda: network(image), 30)
    with tempfile.TemporaryDirectory(dir=".") as folder:  # /tmp may be in memory
        store_of_100(Path(folder) / "large", 200)
        store = store_of_100(Path(folder) / "small", 20)

        def add_one() -> object:
            sequence = {f"new {store.model.version}": views(20)}
            return store.change(lambda model: model.taught(sequence)).predictor

        adding = median_seconds(add_one, 7)
    print(f"eager PyTorch ResNet50: {1000 * one_pass:.0f} ms")
    print(f"one more category: {1000 * adding:.0f} ms, {adding / one_pass:.1f} passes")


if __name__ == "__main__":
    main()
