"""One method, with one set of settings and one seed, through one stream."""

import importlib
import os
import platform
import random
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from recall_core.arrays import Progress, no_progress
from recall_core.bench.data.scenario import Course
from recall_core.bench.data.stream import Stream
from recall_core.bench.methods.base import Method, ScratchMethod, Task
from recall_core.bench.running import metrics
from recall_core.bench.running.memory import MEGABYTE, PeakMemory
from recall_core.bench.running.registry import Plugin, find_methods
from recall_core.errors import InvalidInputError

Run = dict[str, Any]  # one entry of `runs` in results.json


@dataclass(frozen=True)
class Job:
    method: str
    label: str
    settings: dict[str, Any]
    seed: int
    shuffle: bool = False
    plugin: Plugin | None = None
    device: str = "auto"  # for training from scratch


def run(
    job: Job, stream: Stream, progress: Progress = no_progress, checkpoints: Path | None = None
) -> Run:
    kind = find_methods([job.plugin] if job.plugin else [])[job.method].method
    for module in kind.needs:
        importlib.import_module(module)
    if job.shuffle:
        stream = stream.shuffled(job.seed)
    settings: Any = kind.Settings.model_validate(job.settings)
    stage = f"{job.label}, seed {job.seed}"
    _seed_everything(job.seed)
    with PeakMemory() as memory:
        if issubclass(kind, ScratchMethod):
            from recall_core.bench.running.strategy_trainer import ScratchRun

            training = ScratchRun(kind, settings, stream, job.seed, job.device)
            figures = training.figures(checkpoints, stage, progress)
        else:
            course = Course.of(stream, job.seed)
            sizes = tuple(np.diff(course.learned, prepend=0).tolist())
            task = Task(stream.train_inputs.shape[1], sizes, job.seed, stream.rows_per_image)
            figures = _teach_and_test(kind(task, settings), stream, course, stage, progress)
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
        "machine": f"{platform.machine()}, {len(os.sched_getaffinity(0))} cores",
    }


def _teach_and_test(
    method: Method, stream: Stream, course: Course, stage: str, progress: Progress
) -> Run:
    steps, seconds, unknown_auroc = [], 0.0, None
    for number, (rows, learned) in enumerate(zip(course.rows, course.learned, strict=True)):
        progress(stage, number, len(course.rows))
        features, labels = stream.train_inputs[rows], course.train_labels[rows]
        started = time.perf_counter()
        method.learn(features, labels)
        seconds += time.perf_counter() - started

        known = course.known(number)
        logits = np.zeros((0, learned), np.float32)
        if known.any():
            logits = np.asarray(method.logits(stream.test_inputs[known]))[..., :learned]
        if logits.shape != (known.sum(), learned):
            raise InvalidInputError(
                f"{method.name} gave logits of shape {logits.shape} for {known.sum()} images "
                f"and {learned} categories"
            )
        steps.append(course.step(number, logits))
        if course.is_halfway(number):
            unknown_auroc = metrics.auroc(method.confidence(stream.test_inputs, learned), known)
    progress(stage, len(course.rows), len(course.rows))
    metrics.warn_if_diverged(logits, stage)
    return {
        **metrics.figures(steps),
        "unknown_auroc": unknown_auroc,
        "learn_seconds": seconds,
        "confusion": course.confusion(logits),
        "model_size_mb": method.size() / MEGABYTE,
    }


def _seed_everything(seed: int) -> None:
    """Avalanche, and perhaps a user's method, draws from the global generators."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
