"""Algorithm 1 and Eq. 1 to 10 of the RECALL paper."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from recall_core.arrays import Floats, Progress
from recall_core.learners.recall.head import Head, Layer, Variant

MIN_VARIANCE = 1e-2  # an old output that is constant on the new views would divide by zero


def clamp(outputs: Tensor) -> Tensor:
    """Eq. 8. The gradient passes, or an output that starts below 0 could never be learned."""
    return outputs + (outputs.clamp(0, 1) - outputs).detach()


def recall_loss(outputs: Tensor, recalled: Tensor, variance: Tensor | float) -> Tensor:
    """Eq. 1 with a variance of 1, or else Eq. 7."""
    return ((outputs - recalled) / variance).square().mean()


def label_loss(outputs: Tensor, labels: Tensor, variant: Variant) -> Tensor:
    """Eq. 3 and 4, or Eq. 9 and 10."""
    categories = outputs.shape[1]
    if variant.regression:
        return functional.mse_loss(outputs, functional.one_hot(labels, categories).float())
    entropy = functional.cross_entropy(outputs, labels)
    return entropy / categories if variant.divide_by_categories else entropy


def sequence_loss(
    outputs: Tensor, labels: Tensor, recalled: Tensor, variance: Tensor | float, variant: Variant
) -> Tensor:
    """Eq. 5. `labels` count from the new head's first output."""
    old = recalled.shape[1]
    if variant.regression:
        outputs = clamp(outputs) if variant.clamp_passes_gradient else outputs.clamp(0, 1)
    loss = label_loss(outputs[:, old:], labels, variant)
    if old and variant.recall_loss:
        loss = loss + recall_loss(outputs[:, :old], recalled, variance)
    if old and variant.loss_over_all:
        loss = loss + label_loss(outputs, labels + old, variant)
    return loss


def train_sequence(
    old_heads: Sequence[Head], groups: Sequence[Floats], variant: Variant, progress: Progress
) -> tuple[Head, ...]:
    """Add one output per group of features, and train the heads that the loss can move."""
    features = torch.from_numpy(np.concatenate(groups, dtype=np.float32))
    labels = torch.arange(len(groups)).repeat_interleave(torch.tensor([len(g) for g in groups]))
    random = np.random.default_rng([variant.seed, sum(map(len, old_heads))])
    grown = _grown(old_heads, features.shape[1], len(groups), variant, random)
    at_rest = () if variant.moves_old_outputs else grown[:-1]
    heads = [_TrainedHead(head) for head in grown[len(at_rest) :]]

    def outputs(rows: Tensor) -> Tensor:
        return torch.cat([head.outputs(rows) for head in heads], dim=1)

    recalled = outputs(features)[:, : -len(groups)]
    if variant.regression:
        recalled = clamp(recalled)
    variance: Tensor | float = 1.0
    if variant.variance and recalled.shape[1]:
        variance = recalled.var(dim=0, correction=0).clamp(min=MIN_VARIANCE)  # Eq. 6

    rate, epochs = variant.learning_rate, variant.epochs
    if not old_heads:
        rate, epochs = variant.first_learning_rate or rate, variant.first_epochs or epochs
    per_epoch = math.ceil(variant.passes_per_epoch * len(labels) / variant.batch_size)
    steps = max(variant.min_steps, epochs * per_epoch)
    weights = [part.requires_grad_() for head in heads for layer in head.layers for part in layer]
    optimizer = torch.optim.Adam(weights, rate, fused=True)
    for step, batch in enumerate(islice(_batches(len(labels), variant.batch_size, random), steps)):
        progress("learning", step, steps)
        optimizer.zero_grad()
        loss = sequence_loss(
            outputs(features[batch]), labels[batch], recalled[batch], variance, variant
        )
        torch.autograd.backward(loss)
        optimizer.step()
    progress("learning", steps, steps)
    return (*at_rest, *(head.finished() for head in heads))


class _TrainedHead:
    """A copy of a `Head` in torch."""

    def __init__(self, head: Head) -> None:
        self.omega = head.omega
        self.layers = [[torch.tensor(part) for part in layer] for layer in head.layers]

    def outputs(self, features: Tensor) -> Tensor:
        for layer in self.layers[:-1]:
            summed = functional.linear(features, *layer)
            features = summed.relu() if self.omega is None else torch.sin(self.omega * summed)
        return functional.linear(features, *self.layers[-1])

    def finished(self) -> Head:
        layers = (Layer(*(part.detach().numpy() for part in layer)) for layer in self.layers)
        return Head(self.omega, tuple(layers))


def _grown(
    heads: Sequence[Head], inputs: int, outputs: int, variant: Variant, random: np.random.Generator
) -> tuple[Head, ...]:
    def glorot(columns: int, rows: int) -> Layer:
        limit = math.sqrt(6 / (rows + columns))
        weights = random.uniform(-limit, limit, (rows, columns)).astype(np.float32)
        return Layer(weights, np.zeros(rows, np.float32))

    sizes = [inputs, *[variant.width] * variant.layers, outputs]
    *hidden, last = (glorot(*pair) for pair in pairwise(sizes))
    omega = float(np.float32(variant.omega)) if variant.activation == "siren" else None
    if heads and variant.growth == "wider":
        *hidden, old = heads[0].layers
        return (Head(omega, (*hidden, Layer(*map(np.concatenate, zip(old, last, strict=True))))),)
    if heads and variant.copy_first_head:
        hidden = list(heads[0].layers[:-1])
    return (*heads, Head(omega, (*hidden, last)))


def _batches(count: int, size: int, random: np.random.Generator) -> Iterator[Tensor]:
    while True:
        yield from torch.from_numpy(random.permutation(count)).tensor_split(math.ceil(count / size))
