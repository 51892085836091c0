"""What doing nothing against forgetting gives, and what keeping every image gives."""

import math

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from recall_core.arrays import Floats, Indices
from recall_core.bench.methods.base import Method, MethodSettings, Task
from recall_core.learners.embedding import embed


class Naive(Method):
    name = "naive"
    note = "Fine-tuning on each sequence alone: the lower bound."
    needs = ("recall_core.bench.methods.support.network", "torch._dynamo")

    class Settings(MethodSettings):
        width: NonNegativeInt = 256
        learning_rate: PositiveFloat = 1e-3
        weight_decay: NonNegativeFloat = 0.0
        epochs: PositiveInt = 4
        batch_size: PositiveInt = 128

    def __init__(self, task: Task, settings: Settings) -> None:
        super().__init__(task, settings)
        self.arrived = 0  # later categories would be trained never to win
        self._start_over()

    def learn(self, features: Floats, labels: Indices) -> None:
        import torch

        inputs, targets, settings = torch.tensor(features), torch.tensor(labels), self.settings
        optimizer = torch.optim.AdamW(
            self.network.parameters(),
            settings.learning_rate,
            weight_decay=settings.weight_decay,
            fused=True,
        )
        steps = settings.epochs * math.ceil(len(labels) / settings.batch_size)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
        self.arrived = max(self.arrived, int(labels.max()) + 1)
        for _ in range(settings.epochs):
            for batch in torch.split(torch.randperm(len(labels)), settings.batch_size):
                optimizer.zero_grad()
                logits = self.network(inputs[batch])[:, : self.arrived]
                torch.autograd.backward(torch.nn.functional.cross_entropy(logits, targets[batch]))
                optimizer.step()
                schedule.step()

    def logits(self, features: Floats) -> Floats:
        from recall_core.bench.methods.support.network import outputs

        return outputs(self.network, features)

    def size(self) -> int:
        from recall_core.bench.methods.support.network import weight_bytes

        return weight_bytes(self.network)

    def _start_over(self) -> None:
        from recall_core.bench.methods.support.network import new_network

        self.network = new_network(self.task, self.settings.width)


class Joint(Naive):
    name = "joint"
    note = "The upper bound for naive's network: trained anew on everything so far, rescaled."
    rehearsal = True

    def __init__(self, task: Task, settings: Naive.Settings) -> None:
        super().__init__(task, settings)
        self.features: list[Floats] = []
        self.labels: list[Indices] = []

    def learn(self, features: Floats, labels: Indices) -> None:
        self.features.append(_scaled(features))
        self.labels.append(labels)
        self._start_over()
        super().learn(np.concatenate(self.features), np.concatenate(self.labels))

    def logits(self, features: Floats) -> Floats:
        return super().logits(_scaled(features))

    def size(self) -> int:
        return super().size() + sum(rows.nbytes for rows in self.features)


def _scaled(features: Floats) -> Floats:
    return embed(features) * math.sqrt(features.shape[1])


METHODS = [Naive, Joint]
