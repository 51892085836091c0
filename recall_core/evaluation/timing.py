"""How long each stage from an image to its label takes on this computer."""

import time
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from recall_core.arrays import Floats, Rgb
from recall_core.learners.registry import DEFAULT_METHOD
from recall_core.model.model import Model
from recall_core.model.predictor import Predictor
from recall_core.model.views import Views
from recall_core.networks.backbones.engine import Engine
from recall_core.networks.backbones.preprocess import preprocess, resize
from recall_core.networks.backbones.record import BackboneId

BATCH_SIZES = (1, 2, 4, 8)
TIMED_IN_A_ROW = 10

Work = Callable[[], object]


def timed(works: Mapping[str, Work], runs: int) -> dict[str, Floats]:
    """Milliseconds per run. The works take turns, so that a busy moment slows them all."""
    times: dict[str, list[float]] = {name: [] for name in works}
    for done in range(0, runs, TIMED_IN_A_ROW):
        for name, work in works.items():
            work()  # fills the processor's caches
            times[name] += [_milliseconds(work) for _ in range(min(TIMED_IN_A_ROW, runs - done))]
    return {name: np.array(taken) for name, taken in times.items()}


def _milliseconds(work: Work) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def percentiles(milliseconds: Floats) -> dict[str, float]:
    median, slow = np.percentile(milliseconds, [50, 95]).tolist()
    return {"median_ms": median, "p95_ms": slow}


def random_image(width: int, height: int) -> Rgb:
    """No stage's time depends on what an image shows."""
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)


def random_views(backbone: BackboneId, count: int, seed: int) -> Views:
    random = np.random.default_rng(seed)
    return Views.of(random.standard_exponential((count, backbone.dimension), np.float32))


def random_model(
    backbone: BackboneId, categories: int, views: int = 2, method: str = DEFAULT_METHOD
) -> Model:
    sequence = {str(seed): random_views(backbone, views, seed) for seed in range(categories)}
    return Model.empty(method, backbone).taught(sequence)


def stage_times(engine: Engine, predictor: Predictor, image: Rgb, runs: int) -> dict[str, Floats]:
    """Each stage is timed in its place, where the one before has emptied the caches."""
    steps, rows = engine.backbone.preprocessing, []
    for _ in range(1 + runs):
        moments = [time.perf_counter()]
        fitted = resize(image, steps.size)
        moments.append(time.perf_counter())
        batch = preprocess(fitted, steps)[None]
        moments.append(time.perf_counter())
        features = engine.run(batch)
        moments.append(time.perf_counter())
        predictor.predict(features)
        rows.append(np.diff([*moments, time.perf_counter()]))
    times = 1000 * np.array(rows[1:])
    stages = dict(zip(("resize", "normalise", "backbone", "classify"), times.T, strict=True))
    return {**stages, "image to label": times.sum(axis=1)}


def throughput(engine: Engine, predictor: Predictor, image: Rgb, runs: int) -> dict[int, float]:
    """Images labelled per second, by batch size."""

    def label(count: int) -> object:
        return predictor.predict(engine.extract([image] * count))

    works = {str(count): partial(label, count) for count in BATCH_SIZES}
    times = timed(works, 1 + runs // sum(BATCH_SIZES))
    return {int(count): 1000 * int(count) / float(np.median(t)) for count, t in times.items()}
