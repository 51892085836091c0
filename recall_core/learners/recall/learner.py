"""RECALL's variants and its inference, in NumPy. Only training needs torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from typing_extensions import Self

from recall_core.arrays import Floats, Progress, Tensors, no_progress, unit
from recall_core.errors import UnsupportedError
from recall_core.extras import require
from recall_core.learners.base import Learner, LearningMethod, Scorer
from recall_core.learners.embedding import USUAL_POWER, embed, power_in, power_tensors
from recall_core.learners.recall.head import Head, Variant
from recall_core.networks.backbones.record import Tuning

REGRESSION_LOGIT_SCALE = 8.0  # makes outputs from 0 to 1 as decisive as logits

# Tuned on validation splits of ETH-80 and Grocery, taught as a robot would be.
VARIANTS = {
    variant.name: variant
    for variant in (
        Variant("recall", variance=False, regression=False, learning_rate=1.5e-3),
        Variant("recall-var", variance=True, regression=False, learning_rate=1.5e-3),
        Variant("recall-reg", variance=False, regression=True, learning_rate=1e-3),
        Variant("recall-var-reg", variance=True, regression=True, loss_over_all=True),
    )
}


@dataclass(frozen=True)
class HeadScorer(Scorer):
    heads: tuple[Head, ...]
    means: Floats  # not in the paper, whose outputs cannot say "none of these"
    logit_scale: float
    power: float = USUAL_POWER

    def score(self, features: Floats, leading: int | None = None) -> tuple[Floats, Floats]:
        cosines = embed(features[:, :leading], self.power) @ unit(self.means[:, :leading]).T
        return self.logit_scale * self.outputs(features), cosines

    def outputs(self, features: Floats) -> Floats:
        return np.concatenate([head.outputs(features) for head in self.heads], axis=1)

    def category_means(self) -> Floats:
        return self.means

    def tensors(self) -> Tensors:
        tensors = {"means": self.means, "logit_scale": np.array([self.logit_scale])}
        for number, head in enumerate(self.heads):
            tensors |= {f"head{number}.{name}": part for name, part in head.tensors().items()}
        return tensors | power_tensors(self.power)

    @classmethod
    def from_tensors(cls, tensors: Tensors) -> Self:
        count = sum(name.endswith(".w1") for name in tensors)
        heads = tuple(Head.from_tensors(_below(f"head{n}.", tensors)) for n in range(count))
        return cls(heads, tensors["means"], float(tensors["logit_scale"][0]), power_in(tensors))


def _below(prefix: str, tensors: Tensors) -> Tensors:
    return {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}


@dataclass(frozen=True)
class RecallLearner(Learner):
    variant: Variant
    heads: tuple[Head, ...]
    means: Floats
    power: float

    @classmethod
    def empty(cls, dimension: int, hyperparameters: Variant, tuning: Tuning = Tuning()) -> Self:
        return cls(hyperparameters, (), np.zeros((0, dimension), np.float32), tuning.power)

    def check_installed(self) -> None:
        advice = f"{self.variant.name} needs the `train` extra to learn, unlike analytic"
        require(["torch"], UnsupportedError, advice)

    def check(self, new: Sequence[str], known: Sequence[str]) -> None:
        self.check_installed()
        method = self.variant.name
        if known:
            raise UnsupportedError(
                f"{method} cannot learn {known[0]!r} again: forget it first and teach it with "
                "another new category, or use the method analytic in a new model"
            )
        if len(new) < 2:
            raise UnsupportedError(
                f"{method} cannot learn one category alone: teach two or more in one call "
                "(over ROS, stage each with add_views first), or use the method analytic"
            )

    def learn(self, sequence: Mapping[int, Floats], progress: Progress = no_progress) -> Self:
        from recall_core.learners.recall.training import train_sequence

        groups = [sequence[position] for position in sorted(sequence)]
        heads = train_sequence(self.heads, groups, self.variant, progress)
        means = np.vstack(
            [self.means, *(embed(group, self.power).mean(axis=0) for group in groups)]
        )
        return replace(self, heads=heads, means=means)

    def keep(self, positions: Sequence[int]) -> Self:
        kept = np.isin(np.arange(len(self.means)), positions)
        by_head = np.split(kept, np.cumsum([len(head) for head in self.heads])[:-1])
        heads = tuple(
            head.keep(outputs)
            for head, outputs in zip(self.heads, by_head, strict=True)
            if outputs.any()
        )
        return replace(self, heads=heads, means=self.means[kept])

    def scorer(self) -> HeadScorer:
        scale = REGRESSION_LOGIT_SCALE if self.variant.regression else 1.0
        return HeadScorer(self.heads, self.means, scale, self.power)

    def tensors(self) -> Tensors:
        return self.scorer().tensors()

    def restore(self, tensors: Tensors) -> Self:
        stored = HeadScorer.from_tensors(tensors)
        return replace(self, heads=stored.heads, means=stored.means, power=stored.power)


RECALL = [
    LearningMethod(
        variant.name,
        RecallLearner,
        HeadScorer,
        variant,
        relearns=False,
        backbone="resnet50",  # they are tuned for the paper's features
        needs=("torch", "torch._dynamo"),  # the optimisers import the latter on first use
    )
    for variant in VARIANTS.values()
]
