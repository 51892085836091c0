"""One method, with one set of settings and one seed, through one stream."""

import importlib
import logging
import os
import platform
import random
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from recall_core.arrays import Floats, Progress, no_progress
from recall_core.bench.data.stream import Stream
from recall_core.bench.methods.base import Method, ScratchMethod
from recall_core.bench.running.memory import MEGABYTE, PeakMemory
from recall_core.bench.running.metrics import UNTESTED, accuracies, confusion
from recall_core.bench.running.registry import Plugin, find_methods
from recall_core.bench.running.result import Result
from recall_core.bench.running.trainer import FeatureTrainer, Record, Trainer
from recall_core.evaluation.ranking import auroc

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
    _seed_everything(job.seed)
    with PeakMemory() as memory:
        trainer = _trainer(kind, job, stream, checkpoints)
        records, logits = _learn_and_test(trainer, f"{job.label}, seed {job.seed}", progress)
        challenge = trainer.challenge(list(records.values()))
    order, labels = trainer.scenario.order, trainer.scenario.test_labels
    steps = [records[n].step if n in records else UNTESTED for n in range(len(stream.sequences))]
    halfway = (r.unknown_auroc for r in records.values() if r.unknown_auroc is not None)
    return Result(
        **vars(accuracies(steps)),
        method=job.method,
        label=job.label,
        backbone=stream.backbone,
        seed=job.seed,
        settings=job.settings,
        rehearsal=kind.rehearsal,
        note=kind.note,
        unknown_auroc=next(halfway, None),
        learn_seconds=sum(record.seconds for record in records.values()),
        confusion=confusion(order[labels], order[logits.argmax(axis=1)]),
        model_size_mb=trainer.size() / MEGABYTE,
        peak_memory_mb=memory.bytes / MEGABYTE,
        machine=f"{platform.machine()}, {len(os.sched_getaffinity(0))} cores",
        challenge=challenge,
    )


def _trainer(
    kind: type[Method] | type[ScratchMethod], job: Job, stream: Stream, checkpoints: Path | None
) -> Trainer:
    settings: Any = kind.Settings.model_validate(job.settings)
    if not issubclass(kind, ScratchMethod):
        return FeatureTrainer(kind, settings, stream, job.seed)
    from recall_core.bench.running.strategy_trainer import StrategyTrainer  # takes torch

    return StrategyTrainer(kind, settings, stream, job.seed, job.device, checkpoints)


def _learn_and_test(
    trainer: Trainer, stage: str, progress: Progress
) -> tuple[dict[int, Record], Floats]:
    """Each experience's record, and the final logits."""
    scenario, records = trainer.scenario, trainer.resume()
    last, total = scenario.last, len(scenario.experiences)
    if records:
        log.info("%s resumes after %d of %d experiences", stage, len(records), total)
    for number in list(scenario.experiences)[len(records) :]:
        progress(stage, len(records), total)
        records[number] = record = trainer.learn(number)
        # The last test may take long, so it comes after the last save.
        if number < last and (number + 1) % trainer.test_every == 0:
            record.step = trainer.step(number, trainer.logits(number))
            if scenario.is_halfway(number):
                record.unknown_auroc = auroc(trainer.confidence(number), scenario.known(number))
        trainer.save(number, record)
    logits = trainer.logits(last)
    records[last].step = trainer.step(last, logits)
    if not np.isfinite(logits).all():
        log.warning("%s diverged: its logits are NaN or infinite", stage)
    progress(stage, total, total)
    return records, logits


def _seed_everything(seed: int) -> None:
    """Avalanche, and perhaps a user's method, draws from the global generators."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
