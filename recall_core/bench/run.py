"""One method, with one set of settings and one seed, through one stream."""

import importlib
import logging
import os
import platform
import random
import sys
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from recall_core.arrays import Progress, no_progress
from recall_core.bench import metrics
from recall_core.bench.memory import PeakMemory
from recall_core.bench.method import Method, Task
from recall_core.bench.registry import Plugin, find_methods
from recall_core.bench.stream import Stream
from recall_core.errors import InvalidInputError

MEGABYTE = 1e6

Run = dict[str, Any]  # one entry of `runs` in results.json

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    method: str
    label: str
    settings: dict[str, Any]
    seed: int
    shuffle: bool = False
    plugin: Plugin | None = None


def run(job: Job, stream: Stream, progress: Progress = no_progress) -> Run:
    kind = find_methods([job.plugin] if job.plugin else [])[job.method].method
    for module in kind.needs:
        importlib.import_module(module)
    if job.shuffle:
        stream = stream.shuffled(job.seed)
    sizes = tuple(map(len, stream.sequences))
    task = Task(stream.train_features.shape[1], sizes, job.seed, stream.rows_per_image)
    _seed_everything(job.seed)
    with PeakMemory() as memory:
        method = kind(task, kind.Settings.model_validate(job.settings))
        figures = _teach_and_test(method, stream, f"{job.label}, seed {job.seed}", progress)
    return {
        "method": job.method,
        "label": job.label,
        "backbone": stream.backbone,
        "seed": job.seed,
        "settings": job.settings,
        "rehearsal": kind.rehearsal,
        "note": kind.note,
        **figures,
        "peak_memory_mb": memory.bytes / MEGABYTE,
        "model_size_mb": method.size() / MEGABYTE,
        "machine": f"{platform.machine()}, {len(os.sched_getaffinity(0))} cores",
    }


def _teach_and_test(method: Method, stream: Stream, stage: str, progress: Progress) -> Run:
    order = np.concatenate(stream.sequences)
    arrival = np.argsort(order)
    train_labels, test_labels = arrival[stream.train_labels], arrival[stream.test_labels]
    ends = np.cumsum(list(map(len, stream.sequences)))
    train_sequences = np.searchsorted(ends, train_labels, side="right")
    test_sequences = np.searchsorted(ends, test_labels, side="right")
    steps, seconds, unknown_auroc = [], 0.0, None
    for number, learned in enumerate(ends.tolist()):
        progress(stage, number, len(ends))
        taught = train_sequences == number
        features, labels = stream.train_features[taught], train_labels[taught]
        started = time.perf_counter()
        method.learn(features, labels)
        seconds += time.perf_counter() - started

        known = test_labels < learned
        logits = np.zeros((0, learned), np.float32)
        if known.any():
            logits = np.asarray(method.logits(stream.test_features[known]))[..., :learned]
        if logits.shape != (known.sum(), learned):
            raise InvalidInputError(
                f"{method.name} gave logits of shape {logits.shape} for {known.sum()} images "
                f"and {learned} categories"
            )
        steps.append(metrics.Step.of(logits, test_labels[known], test_sequences[known], number + 1))
        if number + 1 == len(ends) // 2:
            unknown_auroc = metrics.auroc(method.confidence(stream.test_features, learned), known)
    progress(stage, len(ends), len(ends))
    if not np.isfinite(logits).all():
        log.warning("%s diverged: its logits are NaN or infinite", stage)
    return {
        **metrics.figures(steps),
        "unknown_auroc": unknown_auroc,
        "learn_seconds": seconds,
        "confusion": metrics.confusion(stream.test_labels, order[logits.argmax(axis=1)]),
    }


def _seed_everything(seed: int) -> None:
    """Avalanche, and perhaps a user's method, draws from the global generators."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
