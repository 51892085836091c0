"""The one training loop that every strategy uses."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from recall_core.cir import gpu
from recall_core.cir.settings import Settings

IMAGES_AT_ONCE = 2048  # augmented in one go, so that a GPU gets few and large kernels
WARM_UP = 0.1  # of an annealed phase

Prepare = Callable[[Tensor, int], Sequence[Tensor]]  # rows and the epoch, to the loss's arguments


def _nothing(*_: object) -> None:
    """A hook that is not used."""


@dataclass(frozen=True)
class Phase:
    """Training with a fresh Adam. Incomplete batches are left out, so all steps have one shape."""

    body: nn.Module | None
    heads: Sequence[nn.Module]
    loss: Callable[..., Tensor]
    rates: Sequence[float]  # one for each epoch
    batch_size: int
    amsgrad: bool = False
    before_step: Callable[[float], object] = _nothing  # gets 0 to 1 over each epoch
    before_update: Callable[[], object] = _nothing
    after_update: Callable[[], object] = _nothing
    after_epoch: Callable[[], object] = _nothing

    def run(self, count: int, prepare: Prepare, settings: Settings) -> None:
        device = next(self.heads[0].parameters()).device
        optimizer, speeds = self._optimizer(device, settings)
        step = self.stepper(optimizer, gpu.mixed_precision(device, settings.mixed_precision))
        if device.type == "cuda" and settings.cuda_graphs:
            step = gpu.Replayed(step)
        shown = max(count, 2)  # batch normalisation needs a lone image twice
        size = min(self.batch_size, shown)
        steps = shown // size
        for epoch, rate in enumerate(self.rates):
            rows = torch.randperm(shown, device=device)[: steps * size] % count
            for number, batch in enumerate(_batches(rows, size, epoch, prepare)):
                done = (epoch + (number + 0.5) / steps) / len(self.rates)
                scale = min(done / WARM_UP, (1 - done) / (1 - WARM_UP)) if settings.anneal else 1
                for group, speed in zip(optimizer.param_groups, speeds, strict=True):
                    group["lr"].fill_(rate * scale * speed)  # in place, for a graph to see it
                self.before_step(number / max(1, steps - 1))
                step(*batch)
            self.after_epoch()
        optimizer.zero_grad()

    def stepper(
        self, optimizer: torch.optim.Optimizer, precision: torch.autocast
    ) -> Callable[..., None]:
        def step(*batch: Tensor) -> None:
            optimizer.zero_grad()
            with precision:
                loss = self.loss(*batch)
            torch.autograd.backward(loss)
            with torch.no_grad():
                self.before_update()
                optimizer.step()
                self.after_update()

        return step

    def _optimizer(
        self, device: torch.device, settings: Settings
    ) -> tuple[torch.optim.Optimizer, list[float]]:
        parts: list[tuple[nn.Module, float]] = [(self.body, 1.0)] if self.body else []
        parts += [(head, settings.head_speed) for head in self.heads]
        groups = [
            {"params": module.train().parameters(), "lr": torch.zeros((), device=device)}
            for module, _ in parts
        ]
        optimizer = torch.optim.Adam(
            groups, amsgrad=self.amsgrad, fused=True, capturable=device.type == "cuda"
        )
        return optimizer, [speed for _, speed in parts]


def _batches(rows: Tensor, size: int, epoch: int, prepare: Prepare) -> Iterator[Sequence[Tensor]]:
    for chunk in torch.split(rows, size * max(1, IMAGES_AT_ONCE // size)):
        with torch.no_grad():
            prepared = prepare(chunk, epoch)
        mixed = torch.randperm(len(chunk), device=chunk.device)  # `partly` augments the first ones
        yield from zip(*(torch.split(tensor[mixed], size) for tensor in prepared), strict=True)
