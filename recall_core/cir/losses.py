"""The losses that shape a feature space. They use masks, so that no shape depends on the labels."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

TEMPERATURE = 0.07
MARGIN = 1.0
FAR = 1e4


def supervised_contrastive(embeddings: Tensor, labels: Tensor) -> Tensor:
    """SupCon (Khosla et al., 2020), Eq. 2. Each label occurs at least twice."""
    with torch.autocast(embeddings.device.type, enabled=False):  # bfloat16 is too coarse here
        directions = normalize(embeddings.float())
        similarities = directions @ directions.T / TEMPERATURE
    itself = torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    log_chances = similarities.masked_fill(itself, -FAR).log_softmax(dim=1)
    positives = (labels[:, None] == labels) & ~itself
    return -((log_chances * positives).sum(dim=1) / positives.sum(dim=1)).mean()


def hard_negative_contrastive(embeddings: Tensor, labels: Tensor) -> Tensor:
    """Horde's: pulls all pairs of one class together, and as many of the closest others apart."""
    points = embeddings.float()
    squares = (points[:, None] - points).square().sum(dim=2)
    same = labels[:, None] == labels
    positives, negatives = same.triu(1), (~same).triu(1)
    closest = squares.masked_fill(~negatives, FAR).flatten().sort().values
    ranks = torch.arange(len(closest), device=labels.device)
    hard = ranks < torch.minimum(positives.sum(), negatives.sum())
    pushes = (MARGIN - closest.clamp(min=1e-12).sqrt()).relu().square()
    total = (squares * positives).sum() + (pushes * hard).sum()
    return total / (positives.sum() + hard.sum()).clamp(min=1)
