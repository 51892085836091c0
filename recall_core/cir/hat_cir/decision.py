"""From the logits of a class's last appearances, under several views, to one score."""

from collections.abc import Sequence

import torch
from torch import Tensor

TEST_BATCH = 1000
EPSILON = 1e-5
CLASS_COUNT_OFFSET = 5


def standardised(logits: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
    return (logits - mean) / (variance + EPSILON).sqrt()


def by_test_statistics(logits: Tensor) -> Tensor:
    """As published: each batch by the test images up to its end. Views x images x classes."""
    parts = []
    for start in range(0, logits.shape[1], TEST_BATCH):
        so_far = logits[:, : start + TEST_BATCH]
        variance, mean = torch.var_mean(so_far, dim=1, correction=0, keepdim=True)
        parts.append(standardised(so_far[:, start:], mean, variance))
    return torch.cat(parts, dim=1)


def with_momentum(appearances: Sequence[tuple[Tensor, int]], momentum: int) -> Tensor:
    """Each of up to `momentum` appearances, oldest first, is its logits and its class count."""
    ranks = range(momentum - len(appearances) + 1, momentum + 1)
    weights = [
        rank / (classes + CLASS_COUNT_OFFSET)
        for rank, (_, classes) in zip(ranks, appearances, strict=True)
    ]
    stacked = torch.stack([logits for logits, _ in appearances], dim=-1)
    return stacked @ torch.tensor(weights) / sum(weights)


def over_views(scores: Tensor) -> Tensor:
    """The mean without the highest and the lowest."""
    return (scores.sort(dim=0).values[1:-1] if len(scores) > 2 else scores).mean(dim=0)
