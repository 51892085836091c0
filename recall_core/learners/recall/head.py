"""One head of RECALL, and the settings that train it."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from recall_core.arrays import Floats, Mask, Tensors


class Layer(NamedTuple):
    weights: Floats
    biases: Floats


@dataclass(frozen=True)
class Head:
    omega: float | None  # None for ReLU; stored, so that a model outlives a change of the defaults
    layers: tuple[Layer, ...]

    def __len__(self) -> int:
        return len(self.layers[-1].biases)

    def outputs(self, features: Floats) -> Floats:
        *hidden, last = self.layers
        for weights, biases in hidden:
            summed = features @ weights.T + biases
            features = np.maximum(summed, 0) if self.omega is None else np.sin(self.omega * summed)
        return features @ last.weights.T + last.biases

    def keep(self, outputs: Mask) -> Self:
        *hidden, last = self.layers
        return replace(self, layers=(*hidden, Layer(last.weights[outputs], last.biases[outputs])))

    def tensors(self) -> Tensors:
        tensors: Tensors = {} if self.omega is None else {"omega": np.array([self.omega], "f4")}
        for number, layer in enumerate(self.layers, 1):
            tensors |= {f"w{number}": layer.weights, f"b{number}": layer.biases}
        return tensors

    @classmethod
    def from_tensors(cls, tensors: Tensors) -> Self:
        numbers = range(1, 1 + sum(name.startswith("w") for name in tensors))
        layers = tuple(Layer(tensors[f"w{n}"], tensors[f"b{n}"]) for n in numbers)
        return cls(float(tensors["omega"][0]) if "omega" in tensors else None, layers)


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
    # What the authors' released settings need besides.
    first_learning_rate: float | None = None
    first_epochs: int | None = None
    passes_per_epoch: float = 1.0
    copy_first_head: bool = False
    clamp_passes_gradient: bool = True
    # The paper's ablations.
    activation: Literal["siren", "relu"] = "siren"
    layers: int = 1  # hidden ones
    growth: Literal["head", "wider"] = "head"
