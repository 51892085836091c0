"""Algorithm 1 and Eq. 1 to 10 of the RECALL paper."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from recall_core.arrays import Floats, Progress
from recall_core.learners.recall_head import Head, Variant

MIN_VARIANCE = 1e-2  # an old output that is constant on the new views would divide by zero


def clamp(outputs: Tensor) -> Tensor:
    """Eq. 8. The gradient passes, or an output that starts below 0 could never be learned."""
    return outputs + (outputs.clamp(0, 1) - outputs).detach()


def recall_loss(outputs: Tensor, recalled: Tensor, variance: Tensor | float) -> Tensor:
    """Eq. 1 with a variance of 1, or else Eq. 7."""
    return ((outputs - recalled) / variance).square().mean()


def label_loss(outputs: Tensor, labels: Tensor, regression: bool) -> Tensor:
    """Eq. 3 and 4, or Eq. 9 and 10."""
    if regression:
        return functional.mse_loss(outputs, functional.one_hot(labels, outputs.shape[1]).float())
    return functional.cross_entropy(outputs, labels)


def sequence_loss(
    outputs: Tensor, labels: Tensor, recalled: Tensor, variance: Tensor | float, variant: Variant
) -> Tensor:
    """Eq. 5. `labels` count from the new head's first output."""
    old = recalled.shape[1]
    if variant.regression:
        outputs = clamp(outputs)
    loss = label_loss(outputs[:, old:], labels, variant.regression)
    if old:
        loss = loss + recall_loss(outputs[:, :old], recalled, variance)
        if variant.loss_over_all:
            loss = loss + label_loss(outputs, labels + old, variant.regression)
    return loss


def train_sequence(
    old_heads: Sequence[Head], groups: Sequence[Floats], variant: Variant, progress: Progress
) -> tuple[Head, ...]:
    """Add a head with one output per group of features, and train all heads."""
    features = torch.from_numpy(np.concatenate(groups, dtype=np.float32))
    labels = torch.arange(len(groups)).repeat_interleave(torch.tensor([len(g) for g in groups]))
    random = np.random.default_rng([variant.seed, len(old_heads)])
    new_head = _new_head(features.shape[1], len(groups), variant, random)
    heads = [[torch.tensor(part) for part in head] for head in (*old_heads, new_head)]

    recalled = _outputs(heads, features)[:, : -len(groups)]
    if variant.regression:
        recalled = clamp(recalled)
    variance: Tensor | float = 1.0
    if variant.variance and old_heads:
        variance = recalled.var(dim=0, correction=0).clamp(min=MIN_VARIANCE)  # Eq. 6

    weights = [part.requires_grad_() for _, *parts in heads for part in parts]
    optimizer = torch.optim.Adam(weights, variant.learning_rate, fused=True)
    steps = max(variant.min_steps, variant.epochs * math.ceil(len(labels) / variant.batch_size))
    for step, batch in enumerate(islice(_batches(len(labels), variant.batch_size, random), steps)):
        progress("learning", step, steps)
        optimizer.zero_grad()
        outputs = _outputs(heads, features[batch])
        loss = sequence_loss(outputs, labels[batch], recalled[batch], variance, variant)
        torch.autograd.backward(loss)
        optimizer.step()
    progress("learning", steps, steps)
    return tuple(Head(*(part.detach().numpy() for part in head)) for head in heads)


def _outputs(heads: list[list[Tensor]], features: Tensor) -> Tensor:
    return torch.cat(
        [
            functional.linear(torch.sin(omega * functional.linear(features, w1, b1)), w2, b2)
            for omega, w1, b1, w2, b2 in heads
        ],
        dim=1,
    )


def _new_head(inputs: int, outputs: int, variant: Variant, random: np.random.Generator) -> Head:
    def glorot(rows: int, columns: int) -> Floats:
        limit = math.sqrt(6 / (rows + columns))
        return random.uniform(-limit, limit, (rows, columns)).astype(np.float32)

    return Head(
        np.array([variant.omega], np.float32),
        glorot(variant.width, inputs),
        np.zeros(variant.width, np.float32),
        glorot(outputs, variant.width),
        np.zeros(outputs, np.float32),
    )


def _batches(count: int, size: int, random: np.random.Generator) -> Iterator[Tensor]:
    while True:
        yield from torch.from_numpy(random.permutation(count)).tensor_split(math.ceil(count / size))
