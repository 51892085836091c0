"""One head of RECALL, and the settings that train it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recall_core.arrays import Floats


class Head(NamedTuple):
    omega: Floats  # one value; stored, so that a model outlives a change of the defaults
    w1: Floats
    b1: Floats
    w2: Floats
    b2: Floats

    def outputs(self, features: Floats) -> Floats:
        hidden: Floats = np.sin(self.omega * (features @ self.w1.T + self.b1))
        return hidden @ self.w2.T + self.b2


@dataclass(frozen=True)
class Variant:
    name: str
    variance: bool  # Eq. 6 and 7
    regression: bool  # Eq. 8 to 10
    omega: float = 0.1
    learning_rate: float = 5e-4
    loss_over_all: bool = False  # Eq. 4 or 10
    width: int = 128
    epochs: int = 30
    min_steps: int = 100  # a robot's few views fill only one batch
    batch_size: int = 512
    seed: int = 0
