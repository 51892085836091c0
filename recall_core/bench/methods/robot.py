"""The methods that the robot runs, through the very same learners."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, create_model

from recall_core.arrays import Floats, Indices
from recall_core.bench.methods.base import Method, MethodSettings, Task
from recall_core.learners.analytic import AnalyticLearner
from recall_core.learners.base import Learner
from recall_core.learners.embedding import familiarity
from recall_core.learners.recall.head import Variant
from recall_core.learners.recall.learner import VARIANTS, HeadScorer, RecallLearner
from recall_core.model.predictor import winners_scores


class _OnRobot(Method):
    learner: Learner

    def learn(self, features: Floats, labels: Indices) -> None:
        # Unlike a robot, we do not ask `check`: how badly a lone category goes is a result too.
        sequence = {int(label): features[labels == label] for label in np.unique(labels)}
        self.learner = self.learner.learn(sequence)
        self.scorer = self.learner.scorer()

    def logits(self, features: Floats) -> Floats:
        return self.scorer.score(features)[0]

    def confidence(self, features: Floats, learned: int) -> Floats:
        logits, cosines = self.scorer.score(features)
        return winners_scores(logits, familiarity(cosines))

    def size(self) -> int:
        return sum(tensor.nbytes for tensor in self.learner.tensors().values())


class Analytic(_OnRobot):
    name = "analytic"

    def __init__(self, task: Task, settings: MethodSettings) -> None:
        self.learner = AnalyticLearner.empty(task.dimension)


class _RecallSettings(MethodSettings):
    omega: PositiveFloat = Variant.omega
    width: PositiveInt = Variant.width
    epochs: PositiveInt = Variant.epochs
    min_steps: NonNegativeInt = Variant.min_steps
    batch_size: PositiveInt = Variant.batch_size
    first_learning_rate: PositiveFloat | None = Variant.first_learning_rate
    first_epochs: PositiveInt | None = Variant.first_epochs
    passes_per_epoch: PositiveFloat = Variant.passes_per_epoch
    copy_first_head: bool = Variant.copy_first_head
    clamp_passes_gradient: bool = Variant.clamp_passes_gradient
    activation: Literal["siren", "relu"] = Variant.activation
    layers: int = Field(Variant.layers, ge=1, le=4)
    growth: Literal["head", "wider"] = Variant.growth


def _settings_of(name: str) -> type[MethodSettings]:
    """The defaults are the robot's."""
    return create_model(
        "Settings",
        __base__=_RecallSettings,
        learning_rate=(PositiveFloat, VARIANTS[name].learning_rate),
        loss_over_all=(bool, VARIANTS[name].loss_over_all),
    )


class Recall(_OnRobot):
    name = "recall"
    needs = ("torch", "torch._dynamo")  # the optimisers import the latter on first use
    Settings = _settings_of(name)

    def __init__(self, task: Task, settings: _RecallSettings) -> None:
        fields = settings.model_dump()
        fields["passes_per_epoch"] /= task.rows_per_image
        self.learner = RecallLearner.empty(
            replace(VARIANTS[self.name], seed=task.seed, **fields), task.dimension
        )
        self.output_labels = np.zeros(0, np.int64)

    def learn(self, features: Floats, labels: Indices) -> None:
        """RECALL cannot learn a category again, so each appearance gets an output of its own."""
        present, positions = np.unique(labels, return_inverse=True)
        super().learn(features, len(self.output_labels) + positions)
        self.output_labels = np.concatenate([self.output_labels, present])

    def logits(self, features: Floats) -> Floats:
        """The heads' own outputs, whose variance the paper plots; of several, the highest."""
        assert isinstance(self.scorer, HeadScorer)
        outputs, labels = self.scorer.outputs(features), self.output_labels
        return np.column_stack([outputs[:, labels == label].max(1) for label in np.unique(labels)])


class RecallVar(Recall):
    name = "recall-var"
    Settings = _settings_of(name)


class RecallReg(Recall):
    name = "recall-reg"
    Settings = _settings_of(name)


class RecallVarReg(Recall):
    name = "recall-var-reg"
    Settings = _settings_of(name)


METHODS = [Analytic, Recall, RecallVar, RecallReg, RecallVarReg]
