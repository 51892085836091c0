"""A run of a strategy that trains its own networks on the images, and resumes from checkpoints."""

import json
import logging
import pkgutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError

from recall_core.arrays import Floats
from recall_core.bench.data.scenario import Scenario
from recall_core.bench.data.stream import Stream
from recall_core.bench.methods.base import ScratchMethod
from recall_core.bench.running.limits import judged
from recall_core.bench.running.memory import MEGABYTE
from recall_core.bench.running.metrics import Step, percent
from recall_core.bench.running.result import Outcome, store
from recall_core.cir import gpu
from recall_core.cir.network import Weights
from recall_core.cir.strategy import CachedImages, Experience, Strategy, as_floats
from recall_core.evaluation.ranking import auroc

log = logging.getLogger(__name__)


class ScratchRun:
    """A `number` is an experience's. `checkpoints` is a folder, with a file for each."""

    def __init__(
        self,
        kind: type[ScratchMethod],
        settings: Any,
        stream: Stream,
        seed: int,
        device: str,
        checkpoints: Path | None,
    ) -> None:
        self._scenario = scenario = kind.arrange(Scenario.of(stream, seed))
        self._settings, self._seed, self._checkpoints = settings, seed, checkpoints
        self._device = gpu.choose_device(device)
        self._strategy: Strategy[Any] = pkgutil.resolve_name(kind.strategy)(
            settings, len(scenario.order), len(scenario.learned), self._device
        )
        self._pixels = torch.tensor(stream.train_inputs, device=self._device)
        self._labels = torch.tensor(scenario.train_labels, device=self._device)
        # Statistics over test batches must not find the images sorted by category.
        self._mixed = np.random.default_rng(0).permutation(len(stream.test_labels))
        test_pixels = torch.tensor(stream.test_inputs[self._mixed], device=self._device)
        self._tested = CachedImages(as_floats(test_pixels, settings.side))

    def learn_and_test(self, progress: Callable[[int, int], None]) -> Outcome:
        scenario, steps = self._scenario, dict(self._resume())
        last, total = scenario.last, len(scenario.experiences)
        if steps:
            log.info("resuming after %d of %d experiences", len(steps), total)
        for number in list(scenario.experiences)[len(steps) :]:
            progress(len(steps), total)
            update, steps[number] = self._learn(number)
            # The last test may take long, so it comes after the last checkpoint.
            if number < last and (number + 1) % self._settings.test_every == 0:
                self._test(number, steps[number])
            self._save(number, update, steps[number])
        logits = self._test(last, steps[last])
        progress(total, total)
        return self._outcome([steps.get(number, Step()) for number in range(last + 1)], logits)

    def _learn(self, number: int) -> tuple[Weights, Step]:
        # Seeded anew, so that a resumed run draws what an unbroken one would.
        torch.manual_seed(int(np.random.SeedSequence([self._seed, number]).generate_state(1)[0]))
        gpu.peak_bytes(self._device)  # the limit is on training alone
        started, update = time.perf_counter(), {}
        if len(rows := torch.tensor(self._scenario.experiences[number], device=self._device)):
            images = as_floats(self._pixels[rows], self._settings.side)
            seen = self._scenario.learned[number - 1] if number else 0
            update = self._strategy.learn(Experience(number, images, self._labels[rows], seen))
        if update:
            self._strategy.keep(number, update)
        gpu_bytes = gpu.peak_bytes(self._device)
        return update, Step(time.perf_counter() - started, gpu_bytes)

    def _test(self, number: int, step: Step) -> Floats:
        logits = self._usable(self._strategy.logits(self._tested), number)
        known = self._scenario.known(number)
        step.score(self._scenario, number, logits[known])
        if self._scenario.is_halfway(number):
            step.unknown_auroc = auroc(logits.max(axis=1), known)
        return logits

    def _usable(self, logits: torch.Tensor, number: int) -> Floats:
        """In the test split's order. What it cannot name gets the lowest logit that there is."""
        ordered: Floats = logits.numpy()[self._mixed.argsort(), : self._scenario.learned[number]]
        lowest = ordered[np.isfinite(ordered)].min(initial=0)
        return np.where(ordered == -np.inf, lowest, ordered)

    def _outcome(self, steps: list[Step], logits: Floats) -> Outcome:
        scenario, strategy = self._scenario, self._strategy
        decisions = {
            name: percent(self._usable(other, scenario.last).argmax(1) == scenario.test_labels)
            for name, other in strategy.other_decisions(self._tested).items()
        }
        peaks = [step.gpu_bytes / MEGABYTE for step in steps if step.gpu_bytes]
        limits = judged(
            gpu_memory_mb=max(peaks, default=None),
            training_minutes=sum(step.seconds for step in steps) / 60,
            stored_images=scenario.stored_images,
            stored_representations=strategy.stored_representations(),
        )
        name = torch.cuda.get_device_name() if self._device.type == "cuda" else None
        return Outcome(scenario, steps, logits, strategy.size(), name, decisions, limits)

    def _save(self, number: int, update: Weights, step: Step) -> None:
        if self._checkpoints:
            text = torch.tensor(list(json.dumps(vars(step)).encode()), dtype=torch.uint8)
            content = safetensors.torch.save(update | {"step": text})
            store(self._checkpoints / f"{number}.safetensors", content)

    def _resume(self) -> Iterator[tuple[int, Step]]:
        """Up to the first checkpoint that is missing or damaged, which is then learned again."""
        if not self._checkpoints:
            return
        for number in self._scenario.experiences:
            path = self._checkpoints / f"{number}.safetensors"
            try:
                update = safetensors.torch.load(path.read_bytes())
                step = Step(**json.loads(update.pop("step").numpy().tobytes()))
            except (OSError, SafetensorError, KeyError, ValueError):
                return
            if update:
                self._strategy.keep(number, update)
            yield number, step
