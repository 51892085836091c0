"""What the benchmark asks of a strategy, and what it hands to one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from recall_core.cir import gpu
from recall_core.cir.augment.recipes import Augment, partly
from recall_core.cir.network import Weights
from recall_core.cir.settings import Settings
from recall_core.cir.training import Prepare

Own = TypeVar("Own", bound=Settings)
Result = TypeVar("Result")

TEST_BATCH = {"cpu": 250, "cuda": 1000}


def as_floats(pixels: Tensor, side: int) -> Tensor:
    """From N x H x W x 3 bytes."""
    return functional.interpolate(pixels.permute(0, 3, 1, 2) / 255, side, mode="area")


@dataclass(frozen=True)
class Experience:
    """Labels count up in the order in which the classes arrive."""

    number: int
    images: Tensor
    labels: Tensor
    seen: int  # how many classes came before it

    @cached_property
    def classes(self) -> Tensor:
        present: Tensor = torch.unique(self.labels)
        return present

    @cached_property
    def positions(self) -> Tensor:
        """The labels as indices into `classes`."""
        return torch.searchsorted(self.classes, self.labels)


class CachedImages:
    """Images, and what frozen networks made of them: each needs to look only once."""

    def __init__(self, images: Tensor) -> None:
        self.images = images
        self._results: dict[Hashable, Any] = {}

    def once(self, network: Hashable, look: Callable[[Tensor], Result]) -> Result:
        if network not in self._results:
            self._results[network] = look(self.images)
        result: Result = self._results[network]
        return result


class Strategy(ABC, Generic[Own]):
    """Only `keep` changes what it knows, so keeping the same updates again resumes a run."""

    def __init__(
        self, settings: Own, categories: int, experiences: int, device: torch.device
    ) -> None:
        self.settings, self.device = settings, device
        self.categories, self.experiences = categories, experiences
        self.build()

    @abstractmethod
    def build(self) -> None:
        """Make the untrained networks."""

    @abstractmethod
    def learn(self, experience: Experience) -> Weights:
        """The update: the weights that are new. It holds nothing of any single image."""

    @abstractmethod
    def keep(self, number: int, update: Weights) -> None:
        """Take in the update of this experience, which is not empty."""

    @abstractmethod
    def logits(self, inputs: CachedImages) -> Tensor:
        """Images x categories, in main memory. Minus infinity for a class that it cannot name."""

    @abstractmethod
    def size(self) -> int:
        """The bytes that it must keep."""

    def other_decisions(self, inputs: CachedImages) -> dict[str, Tensor]:
        """The logits of other ways to decide with the same networks."""
        return {}

    def stored_representations(self) -> int:
        return 0

    def augmenting(self, augment: Augment, images: Tensor, labels: Tensor) -> Prepare:
        share = self.settings.augmented
        return lambda rows, _: (partly(augment, share, images[rows]), labels[rows])

    @torch.no_grad()
    def outputs(self, network: nn.Module, images: Tensor) -> Tensor:
        network.eval()
        with gpu.mixed_precision(self.device, self.settings.mixed_precision):
            batches = torch.split(images, TEST_BATCH[self.device.type])
            return torch.cat([network(batch).float() for batch in batches])
