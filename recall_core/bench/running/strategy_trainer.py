"""The trainer of the strategies that train their own networks on the images."""

import pkgutil
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from recall_core.arrays import Floats
from recall_core.bench.data.scenario import Scenario
from recall_core.bench.data.stream import Stream
from recall_core.bench.methods.base import ScratchMethod
from recall_core.bench.running.checkpoints import Checkpoints
from recall_core.bench.running.limits import judged
from recall_core.bench.running.memory import MEGABYTE
from recall_core.bench.running.metrics import Step
from recall_core.bench.running.result import Challenge
from recall_core.bench.running.trainer import Record, Trainer
from recall_core.cir import gpu
from recall_core.cir.settings import Settings
from recall_core.cir.strategy import CachedImages, Experience, Strategy, as_floats


class StrategyTrainer(Trainer):
    def __init__(
        self,
        kind: type[ScratchMethod],
        settings: Settings,
        stream: Stream,
        seed: int,
        device: str,
        checkpoints: Path | None,
    ) -> None:
        self.scenario, self.test_every = (
            kind.arrange(Scenario.of(stream, seed)),
            settings.test_every,
        )
        self._side, self._seed, self._device = settings.side, seed, gpu.choose_device(device)
        self._checkpoints = Checkpoints(checkpoints) if checkpoints else None
        self._strategy: Strategy[Any] = pkgutil.resolve_name(kind.strategy)(
            settings, len(self.scenario.order), len(self.scenario.learned), self._device
        )
        self._pixels = torch.tensor(stream.train_inputs, device=self._device)
        self._labels = torch.tensor(self.scenario.train_labels, device=self._device)
        # Statistics over test batches must not find the images sorted by category.
        mixed = np.random.default_rng(0).permutation(len(stream.test_labels))
        test_pixels = torch.tensor(stream.test_inputs[mixed], device=self._device)
        self._tested, self._unmixed = (
            CachedImages(as_floats(test_pixels, self._side)),
            mixed.argsort(),
        )

    def learn(self, number: int) -> Record:
        # Seeded anew, so that a resumed run draws what an unbroken one would.
        torch.manual_seed(int(np.random.SeedSequence([self._seed, number]).generate_state(1)[0]))
        gpu.peak_bytes(self._device)  # the limit is on training alone
        started, self._update = time.perf_counter(), {}
        if len(rows := torch.tensor(self.scenario.experiences[number], device=self._device)):
            images = as_floats(self._pixels[rows], self._side)
            seen = self.scenario.learned[number - 1] if number else 0
            self._update = self._strategy.learn(
                Experience(number, images, self._labels[rows], seen)
            )
        if self._update:
            self._strategy.keep(number, self._update)
        gpu_bytes = gpu.peak_bytes(self._device)
        return Record(time.perf_counter() - started, gpu_bytes)

    def logits(self, number: int) -> Floats:
        self._newest = self._usable(self._strategy.logits(self._tested), number)
        return self._newest[self.scenario.known(number)]

    def confidence(self, number: int) -> Floats:
        """From the logits just taken, as testing may take long."""
        return np.asarray(self._newest.max(axis=1))

    def size(self) -> int:
        return self._strategy.size()

    def resume(self) -> dict[int, Record]:
        records = {}
        saved = self._checkpoints.saved(self.scenario.experiences) if self._checkpoints else ()
        for number, update, fields in saved:
            if update:
                self._strategy.keep(number, update)
            records[number] = Record(step=Step(**fields.pop("step")), **fields)
        return records

    def save(self, number: int, record: Record) -> None:
        if self._checkpoints:
            self._checkpoints.save(number, self._update, asdict(record))

    def challenge(self, records: list[Record]) -> Challenge:
        last = self.scenario.last
        peaks = [record.gpu_bytes / MEGABYTE for record in records if record.gpu_bytes]
        return Challenge(
            gpu=torch.cuda.get_device_name() if self._device.type == "cuda" else None,
            decisions={
                name: Step.after(last, self.scenario, self._usable(other, last)).pooled
                for name, other in self._strategy.other_decisions(self._tested).items()
            },
            limits=judged(
                gpu_memory_mb=max(peaks, default=None),
                training_minutes=sum(record.seconds for record in records) / 60,
                stored_images=self.scenario.stored_images,
                stored_representations=self._strategy.stored_representations(),
            ),
        )

    def _usable(self, logits: torch.Tensor, number: int) -> Floats:
        """In the test split's order. What it cannot name gets the lowest logit that there is."""
        ordered: Floats = logits.numpy()[self._unmixed, : self.scenario.learned[number]]
        lowest = ordered[np.isfinite(ordered)].min(initial=0)
        return np.where(ordered == -np.inf, lowest, ordered)
