"""Hard attention to the task (Serrà et al., 2018), in the form of HAT-CL."""

import math
from collections.abc import Iterable, Iterator
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.functional import batch_norm

from recall_core.cir.network import Block, Layer, SlimResNet

TOP_SCALE = 100.0
EMBEDDING_BOUND = 6.0


def scale_at(progress: float) -> float:
    """Gates are hard at both ends of an epoch, and can move in its middle."""
    return max(1.0, TOP_SCALE / 2 * (1 + math.cos(2 * math.pi * progress)))


def penalty_weight(position: int, per_fragment: int, classes: int) -> float:
    """It falls to zero over a fragment, whose last experience may take all that is left."""
    later = (per_fragment - 1 - position) / max(1, per_fragment - 1)
    return 1.3 * max(0.0, 1 - 0.014 * (classes - 25)) * math.sqrt(later)


class GatedNorm(nn.BatchNorm2d):
    """One experience's normalisation and gates. Gating the affine terms gates the channels."""

    claimed: Tensor  # by the fragment's earlier experiences
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.embedding = nn.Parameter(torch.ones(width))
        self.register_buffer("claimed", torch.zeros(width, dtype=torch.bool))
        self.register_buffer("scale", torch.tensor(TOP_SCALE), persistent=False)

    def gates(self) -> Tensor:
        return torch.sigmoid(self.scale * self.embedding)

    def forward(self, maps: Tensor) -> Tensor:
        gates = self.gates()
        weight, bias = self.weight * gates, self.bias * gates
        return batch_norm(maps, self.running_mean, self.running_var, weight, bias, self.training)


class GatedEnsemble(nn.Module):
    """Networks that see the same images, and whose features are averaged."""

    def __init__(self, size: int, device: torch.device) -> None:
        super().__init__()
        self.members = nn.ModuleList(SlimResNet(GatedNorm) for _ in range(size)).to(device)
        self.norms = [module for module in self.modules() if isinstance(module, GatedNorm)]
        self.scale = torch.tensor(TOP_SCALE, device=device)
        for norm in self.norms:
            norm.scale = self.scale
        self._movable: list[tuple[Tensor, Tensor]] = []

    def forward(self, images: Tensor) -> Tensor:
        return torch.stack([member(images) for member in self.members]).mean(dim=0)

    @torch.no_grad()
    def open_gates(self, new_fragment: bool) -> None:
        """Start an experience, from the weights and the gates that the last one left."""
        for norm in self.norms:
            norm.claimed.copy_((norm.claimed | (norm.embedding > 0)) & (not new_fragment))
            norm.embedding.fill_(1).requires_grad_(True)
        self._movable = [
            (layer.conv.weight, ~(_claimed(layer)[:, None] & inputs)[:, :, None, None])
            for member in self.members
            for layer, inputs in _claimed_inputs(cast(SlimResNet, member))
            if not new_fragment
        ]

    @torch.no_grad()
    def settle_gates(self) -> None:
        """From here on each is exactly 0 or 1, so that nothing learned later can leak in."""
        self.scale.fill_(TOP_SCALE)
        for norm in self.norms:
            settled = torch.where(norm.embedding > 0, EMBEDDING_BOUND, -EMBEDDING_BOUND)
            norm.embedding.copy_(settled).requires_grad_(False)

    def penalty(self, per_fragment: int) -> Tensor:
        """For opening more free channels than an experience's fair share."""
        excesses = []
        for norm in self.norms:
            free = ~norm.claimed
            excess = (norm.gates() * free).sum() - norm.num_features / per_fragment
            excesses.append(excess.relu() / free.sum().clamp(min=1))
        return torch.stack(excesses).mean()

    def correct_gradients(self) -> None:
        """Hold the claimed weights, and make up for the flat ends of a steep sigmoid."""
        for weight, movable in self._movable:
            assert weight.grad is not None
            weight.grad *= movable
        for embedding in (norm.embedding for norm in self.norms):
            if embedding.grad is not None:
                steep = torch.cosh((self.scale * embedding).clamp(-50, 50)) + 1
                embedding.grad *= TOP_SCALE * steep / (self.scale * (torch.cosh(embedding) + 1))

    def bound_embeddings(self) -> None:
        for norm in self.norms:
            norm.embedding.clamp_(-EMBEDDING_BOUND, EMBEDDING_BOUND)


def _claimed(layer: Layer) -> Tensor:
    return cast(GatedNorm, layer.norm).claimed


def _claimed_inputs(network: SlimResNet) -> Iterator[tuple[Layer, Tensor]]:
    flowing = _claimed(network.stem)
    yield network.stem, flowing.new_ones(3)
    for block in cast(Iterable[Block], network.blocks):
        yield block.first, flowing
        yield block.second, _claimed(block.first)
        if block.shortcut:
            yield block.shortcut, flowing
            flowing = _claimed(block.shortcut)
        flowing = flowing | _claimed(block.second)
