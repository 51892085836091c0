"""Teaching and testing a strategy that trains its own networks on the images."""

import logging
import pkgutil
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from recall_core.arrays import Floats, Indices, Progress
from recall_core.bench.data.scenario import Course
from recall_core.bench.data.stream import Stream
from recall_core.bench.methods.base import ScratchMethod
from recall_core.bench.running import limits, metrics
from recall_core.bench.running.checkpoints import Checkpoints
from recall_core.bench.running.memory import MEGABYTE
from recall_core.cir import gpu
from recall_core.cir.network import Weights
from recall_core.cir.settings import Settings
from recall_core.cir.strategy import Experience, Shown, Strategy, as_floats

log = logging.getLogger(__name__)


@dataclass
class Record:
    """What is measured at one experience."""

    seconds: float
    gpu_bytes: int | None
    step: metrics.Step
    unknown_auroc: float | None = None


class ScratchRun:
    def __init__(
        self, kind: type[ScratchMethod], settings: Settings, stream: Stream, seed: int, device: str
    ) -> None:
        self._joint, self._settings, self._seed = kind.rehearsal, settings, seed
        self._course, self._device = Course.of(stream, seed), gpu.choose_device(device)
        self._last = len(self._course.rows) - 1
        self._strategy: Strategy[Any] = pkgutil.resolve_name(kind.strategy)(
            settings, len(self._course.order), self._last + 1, self._device
        )
        self._pixels = torch.tensor(stream.train_inputs, device=self._device)
        self._labels = torch.tensor(self._course.train_labels, device=self._device)
        # Statistics over test batches must not find the images sorted by category.
        mixed = np.random.default_rng(0).permutation(len(stream.test_labels))
        test_pixels = torch.tensor(stream.test_inputs[mixed], device=self._device)
        self._shown, self._unmixed = Shown(as_floats(test_pixels, settings.side)), mixed.argsort()

    def figures(self, folder: Path | None, stage: str, progress: Progress) -> dict[str, Any]:
        checkpoints = Checkpoints(folder) if folder else None
        records = self._resumed(checkpoints) if checkpoints else []
        if records:
            log.info("%s resumes after %d of %d experiences", stage, len(records), self._last + 1)
        for number in range(len(records), self._last + 1):
            progress(stage, number, self._last + 1)
            lesson, record = self._learned(number)
            # Testing may take long, and the last test is made below.
            if number < self._last and not self._joint:
                self._test(number, record)
            records.append(record)
            if checkpoints:
                checkpoints.save(number, lesson, asdict(record))
        final = self._summary(records, stage)
        progress(stage, self._last + 1, self._last + 1)
        return final

    def _resumed(self, checkpoints: Checkpoints) -> list[Record]:
        records = []
        for number, (lesson, fields) in enumerate(checkpoints.saved()):
            if lesson:
                self._strategy.keep(number, lesson)
            step = metrics.Step(**fields.pop("step"))
            records.append(Record(step=step, **fields))
        return records

    def _rows(self, number: int) -> Indices:
        """Joint training waits for the end, and then has every image that came."""
        if not self._joint:
            return self._course.rows[number]
        if number < self._last:
            return np.zeros(0, np.int64)
        return np.unique(np.concatenate(self._course.rows))

    def _learned(self, number: int) -> tuple[Weights, Record]:
        # Seeded anew, so that a resumed run draws what an unbroken one would.
        torch.manual_seed(int(np.random.SeedSequence([self._seed, number]).generate_state(1)[0]))
        gpu.peak_bytes(self._device)  # the limit is on training alone
        started, lesson = time.perf_counter(), {}
        if len(rows := torch.tensor(self._rows(number), device=self._device)):
            images = as_floats(self._pixels[rows], self._settings.side)
            seen = self._course.learned[number - 1] if number else 0
            lesson = self._strategy.learn(Experience(number, images, self._labels[rows], seen))
        if lesson:
            self._strategy.keep(number, lesson)
        gpu_bytes, untested = gpu.peak_bytes(self._device), metrics.Step.untested()
        return lesson, Record(time.perf_counter() - started, gpu_bytes, untested)

    def _test(self, number: int, record: Record) -> None:
        if (number + 1) % self._settings.test_every == 0:
            logits = self._usable(self._strategy.logits(self._shown), number)
            known = self._course.known(number)
            record.step = self._course.step(number, logits[known])
            if self._course.is_halfway(number):
                record.unknown_auroc = metrics.auroc(logits.max(axis=1), known)

    def _usable(self, logits: torch.Tensor, number: int) -> Floats:
        """In the test split's order. What it cannot name gets the lowest logit that there is."""
        ordered: Floats = logits.numpy()[self._unmixed, : self._course.learned[number]]
        lowest = ordered[np.isfinite(ordered)].min(initial=0)
        return np.where(ordered == -np.inf, lowest, ordered)

    def _summary(self, records: list[Record], stage: str) -> dict[str, Any]:
        course, strategy, last = self._course, self._strategy, self._last
        logits = self._usable(strategy.logits(self._shown), last)
        metrics.warn_if_diverged(logits, stage)
        records[last].step = course.step(last, logits)
        seconds = sum(record.seconds for record in records)
        peaks = [record.gpu_bytes / MEGABYTE for record in records if record.gpu_bytes]
        halfway = [record.unknown_auroc for record in records if record.unknown_auroc is not None]
        return {
            **metrics.figures([record.step for record in records]),
            "unknown_auroc": halfway[0] if halfway else None,
            "learn_seconds": seconds,
            "confusion": course.confusion(logits),
            "model_size_mb": strategy.size() / MEGABYTE,
            "gpu": torch.cuda.get_device_name() if self._device.type == "cuda" else None,
            "decisions": {
                name: course.step(last, self._usable(other, last)).pooled
                for name, other in strategy.other_decisions(self._shown).items()
            },
            **limits.judged(
                gpu_memory_mb=max(peaks, default=None),
                training_minutes=seconds / 60,
                stored_images=len(self._rows(last)) if self._joint else 0,
                stored_representations=strategy.stored_representations(),
            ),
        }
