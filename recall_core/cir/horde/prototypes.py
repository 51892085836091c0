"""Each class's mean and deviation in each extractor, and the pseudo-features made from them."""

from typing import NamedTuple

import torch
from torch import Tensor
from typing_extensions import Self

from recall_core.cir.network import FEATURES

CLIP = 2.0
EPSILON = 1e-8


class Prototypes(NamedTuple):
    """Features are samples x slots x 160."""

    means: Tensor  # categories x slots x 160
    deviations: Tensor
    counts: Tensor  # categories x slots: the images behind them, and 0 where they are unknown

    @classmethod
    def empty(cls, categories: int, slots: int) -> Self:
        shape = categories, slots, FEATURES
        return cls(torch.zeros(shape), torch.ones(shape), torch.zeros(shape[:2], dtype=torch.long))

    def without(self, slot: int) -> Self:
        counts = self.counts.clone()
        counts[:, slot] = 0
        return self._replace(counts=counts)

    def refreshed(self, passes: Tensor, labels: Tensor) -> Self:
        """From more images than before only. `passes` are features, of the filled slots alone."""
        means, deviations, counts = (tensor.clone() for tensor in self)
        for label in torch.unique(labels).tolist():
            own = passes[:, labels == label]
            if (count := own.shape[1]) < 2:  # the mean would be that one image's features
                continue
            deviation, mean = torch.std_mean(own.flatten(0, 1), dim=0, correction=0)
            slots = torch.nonzero(counts[label, : own.shape[2]] < count)[:, 0]
            means[label, slots], deviations[label, slots] = mean[slots], deviation[slots]
            counts[label, slots] = count
        return type(self)(means, deviations, counts)

    def other_classes(self, labels: Tensor) -> Tensor:
        """For each label, any other class that has a prototype; itself if there is none."""
        known = self.counts.any(dim=1)
        chances = known & (labels[:, None] != torch.arange(len(known), device=labels.device))
        draws = torch.rand(chances.shape, device=labels.device).masked_fill(~chances, -1)
        return torch.where(chances.any(dim=1), draws.argmax(dim=1), labels)

    def projected(self, features: Tensor, sources: Tensor, targets: Tensor) -> Tensor:
        """The report's projection. An unknown mean is the sample's own, and a deviation 1."""
        standard = (features - self.means[sources]) / (self.deviations[sources] + EPSILON)
        standard = standard.clamp(-CLIP, CLIP) * (self.counts[sources, :, None] > 0)
        known = self.counts[targets, :, None] > 0
        mean = torch.where(known, self.means[targets], features)
        return mean + standard * torch.where(known, self.deviations[targets], 1)
