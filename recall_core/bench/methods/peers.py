"""The peers of the paper's Table II, and Deep SLDA, as Avalanche implements them."""

import contextlib
import importlib
import io
from abc import abstractmethod
from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from recall_core.arrays import Floats, Indices
from recall_core.bench.methods.base import Method, MethodSettings, Task

ADAPTER = "recall_core.bench.methods.support.avalanche_adapter"
FLOAT_BYTES = 4


class _Trained(MethodSettings):
    width: NonNegativeInt = 128
    optimizer: Literal["adam", "sgd"] = "adam"
    learning_rate: PositiveFloat = 1e-3
    epochs: PositiveInt = 2
    batch_size: PositiveInt = 128


class _Peer(Method):
    needs = (ADAPTER, "avalanche", "torch._dynamo")
    weight_copies = 1  # the network, and each array of its size that the strategy keeps

    def __init__(self, task: Task, settings: Any) -> None:
        super().__init__(task, settings)
        self.avalanche = importlib.import_module(ADAPTER)
        self.networks = importlib.import_module("recall_core.bench.methods.support.network")
        self.strategy = self.build()

    @abstractmethod
    def build(self) -> Any: ...

    def learn(self, features: Floats, labels: Indices) -> None:
        self.avalanche.train(self.strategy, self.task, features, labels)

    def logits(self, features: Floats) -> Floats:
        logits: Floats = self.networks.outputs(self.strategy.model, features)
        return logits

    def size(self) -> int:
        weights: int = self.networks.weight_bytes(self.strategy.model)
        return self.weight_copies * weights + self.kept_rows() * self.task.dimension * FLOAT_BYTES

    def kept_rows(self) -> int:
        return 0

    def fine_tuning_with(self, plugin: Any) -> Any:
        return self.avalanche.fine_tuning(self.task, self.settings, plugin)


class LwF(_Peer):
    name = "lwf"
    note = "Avalanche's distils among the old outputs alone; with distil=all, over the new too."

    class Settings(_Trained):
        strength: NonNegativeFloat = 1.0
        temperature: PositiveFloat = 2.0
        distil: Literal["old", "all"] = "old"

    def build(self) -> Any:
        return self.fine_tuning_with(self.avalanche.lwf(self.settings))


class Ewc(_Peer):
    name = "ewc"

    class Settings(_Trained):
        strength: NonNegativeFloat = 100.0

    def build(self) -> Any:
        self.weight_copies += 2 * len(self.task.sequence_sizes)  # weights and importances of each
        return self.fine_tuning_with(self.avalanche.plugins.EWCPlugin(self.settings.strength))


class Si(_Peer):
    name = "si"
    note = "Avalanche's plugin, repaired to take effect on a CPU and to keep importances positive."
    weight_copies = 3

    class Settings(_Trained):
        strength: NonNegativeFloat = 1.0

    def build(self) -> Any:
        plugin = self.avalanche.SynapticIntelligence(self.settings.strength)
        return self.fine_tuning_with(plugin)


class Ar1(Si):
    name = "ar1"
    note = (
        "Avalanche's AR1 trains its own MobileNet on images. In its place run AR1's two parts: "
        "CWR* on the output layer, and SI on the hidden one if there is one."
    )

    def build(self) -> Any:
        return self.avalanche.ar1(self.task, self.settings)


class AGem(_Peer):
    name = "agem"
    note = "Keeps features, not images."
    rehearsal = True

    class Settings(_Trained):
        memory: PositiveInt = 2000

    def build(self) -> Any:
        sequences = len(self.task.sequence_sizes)
        self.plugin = self.avalanche.plugins.AGEMPlugin(
            max(1, self.settings.memory // sequences), max(sequences, self.settings.batch_size)
        )
        return self.fine_tuning_with(self.plugin)

    def kept_rows(self) -> int:
        return sum(map(len, self.plugin.buffers))


class ICaRL(_Peer):
    name = "icarl"
    note = "Keeps features, not images; with no hidden layer, they are its representation too."
    rehearsal = True
    Settings = AGem.Settings

    def build(self) -> Any:
        return self.avalanche.icarl(self.task, self.settings)

    def kept_rows(self) -> int:
        [memory] = (p.x_memory for p in self.strategy.plugins if hasattr(p, "x_memory"))
        return sum(map(len, memory))


class DeepSlda(_Peer):
    name = "slda"
    note = "Deep SLDA, with its base initialisation on the first sequence."

    class Settings(MethodSettings):
        shrinkage: float = Field(1e-4, gt=0, lt=1)
        plastic: bool = True  # whether later sequences update the covariance

    def build(self) -> Any:
        return self.avalanche.deep_slda(self.task, self.settings)

    def learn(self, features: Floats, labels: Indices) -> None:
        import torch

        if self.strategy.num_updates:
            # It learns sample by sample anyway, but inverts the covariance for every batch.
            self.strategy.train_mb_size = len(labels)
            super().learn(features, labels)
        else:
            with contextlib.redirect_stdout(io.StringIO()):
                self.strategy.fit_base(torch.tensor(features), torch.tensor(labels))
        self.logits(features[:1])  # inverts the covariance, which is part of learning

    def logits(self, features: Floats) -> Floats:
        import torch

        logits: Floats = self.strategy.predict(torch.tensor(features)).numpy()
        return logits

    def size(self) -> int:
        return int(self.strategy.muK.nbytes + self.strategy.Sigma.nbytes)


METHODS = [LwF, Ewc, Si, Ar1, AGem, ICaRL, DeepSlda]
