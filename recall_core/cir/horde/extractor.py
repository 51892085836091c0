"""When an extractor is added, and how it is trained."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from recall_core.cir.losses import hard_negative_contrastive
from recall_core.cir.network import FEATURES

ENOUGH_SEEN = 0.85  # of all classes
FEWEST_UNTRAINED = 5
FEW_CLASSES = 10
METRIC_FEATURES = 32
FIRST_ALPHA = 0.001
# Epochs out of 200, and the share of the learning rate.
SCHEDULE = ((70, 1.0), (60, 0.5), (50, 0.1), (20, 0.05))
FEW_CLASSES_SCHEDULE = ((40, 1.0), (20, 0.5), (10, 0.1))


def slot_to_train(trained: Tensor, classes: Tensor, seen: int) -> int | None:
    """`trained` is categories x slots: which classes each extractor learned from."""
    if not trained.any():
        return 0
    untrained = int((~trained[classes].any(dim=1)).sum())
    if seen >= ENOUGH_SEEN * len(trained) or untrained < FEWEST_UNTRAINED:
        return None
    fewest, slot = trained.sum(dim=0).min(dim=0)  # an empty slot has none
    return int(slot) if len(classes) > fewest else None


def rates(classes: int, epochs: int, learning_rate: float) -> list[float]:
    stages = FEW_CLASSES_SCHEDULE if classes < FEW_CLASSES else SCHEDULE
    whole = [learning_rate * share for length, share in stages for _ in range(length)]
    count = max(1, round(len(whole) * epochs / 200))
    return [whole[epoch * len(whole) // count] for epoch in range(count)]


class TwoHeads(nn.Module):
    """The loss of the report's Algorithm 2. Both heads are dropped afterwards."""

    alpha: Tensor
    sums: Tensor

    def __init__(self, categories: int) -> None:
        super().__init__()
        self.classes = nn.Linear(FEATURES, categories)
        self.metric = nn.Linear(FEATURES, METRIC_FEATURES)
        self.register_buffer("alpha", torch.tensor(FIRST_ALPHA))
        self.register_buffer("sums", torch.zeros(2))

    def forward(self, features: Tensor, labels: Tensor) -> Tensor:
        entropy = cross_entropy(self.classes(features), labels)
        metric = hard_negative_contrastive(self.metric(features), labels)
        self.sums += torch.stack([entropy, metric]).detach()
        return (1 - self.alpha) * entropy + self.alpha * metric

    def rebalance(self) -> None:
        """After each epoch, alpha becomes the metric loss's share of both."""
        self.alpha.copy_(self.sums[1] / self.sums.sum().clamp(min=1e-12))
        self.sums.zero_()
