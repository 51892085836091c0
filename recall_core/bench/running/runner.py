"""One method, with one set of settings and one seed, through one stream."""

import importlib
import logging
import os
import platform
import random
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from recall_core.arrays import Progress, no_progress
from recall_core.bench.data.stream import NO_BACKBONE, Stream
from recall_core.bench.methods.base import ScratchMethod
from recall_core.bench.running import on_features
from recall_core.bench.running.memory import MEGABYTE, PeakMemory
from recall_core.bench.running.metrics import accuracies, confusion
from recall_core.bench.running.registry import Plugin, find_methods
from recall_core.bench.running.result import Result

log = logging.getLogger(__name__)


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
) -> Result:
    kind = find_methods([job.plugin] if job.plugin else [])[job.method].method
    for module in kind.needs:
        importlib.import_module(module)
    stream = stream.shuffled(job.seed) if job.shuffle else stream
    settings = kind.Settings.model_validate(job.settings)
    stage = f"{job.label}, seed {job.seed}"
    report = partial(progress, stage)
    _seed_everything(job.seed)
    with PeakMemory() as memory:
        if issubclass(kind, ScratchMethod):
            from recall_core.bench.running.from_scratch import ScratchRun  # takes torch

            started = ScratchRun(kind, settings, stream, job.seed, job.device, checkpoints)
            outcome = started.learn_and_test(report)
        else:
            outcome = on_features.learn_and_test(kind, settings, stream, job.seed, report)
    if not np.isfinite(outcome.logits).all():
        log.warning("%s diverged: its logits are NaN or infinite", stage)
    order, labels = outcome.scenario.order, outcome.scenario.test_labels
    halfway = (step.unknown_auroc for step in outcome.steps if step.unknown_auroc is not None)
    kept = [usage["kept"] for usage in outcome.limits.values()]
    return Result(
        **vars(accuracies(outcome.steps)),
        method=job.method,
        label=job.label,
        backbone=stream.backbone,
        pretrained=stream.backbone != NO_BACKBONE,
        seed=job.seed,
        settings=job.settings,
        rehearsal=kind.rehearsal,
        note=kind.note,
        unknown_auroc=next(halfway, None),
        learn_seconds=sum(step.seconds for step in outcome.steps),
        confusion=confusion(order[labels], order[outcome.logits.argmax(axis=1)]),
        model_size_mb=outcome.model_bytes / MEGABYTE,
        peak_memory_mb=memory.bytes / MEGABYTE,
        machine=f"{platform.machine()}, {len(os.sched_getaffinity(0))} cores",
        gpu=outcome.gpu,
        decisions=outcome.decisions,
        limits=outcome.limits,
        kept_limits=False not in kept if kept else None,
    )


def _seed_everything(seed: int) -> None:
    """Avalanche, and perhaps a user's method, draws from the global generators."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
