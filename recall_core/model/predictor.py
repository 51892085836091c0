"""Features in, guesses out: the part of a model that the classifier holds."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from recall_core.arrays import Floats
from recall_core.backbones.record import BackboneId, Familiarity
from recall_core.errors import InvalidInputError
from recall_core.learners.base import Scorer

DEFAULT_THRESHOLD = 0.5
LARGEST_FEATURE = 1e12  # far above any network's, and its square cannot overflow


@dataclass(frozen=True)
class Guess:
    """`label` is the closest category, or empty while none is taught."""

    label: str
    score: float
    known: bool


def check_features(features: Floats, backbone: BackboneId) -> None:
    if features.ndim != 2 or features.shape[1] != backbone.dimension:
        raise InvalidInputError(
            f"expected rows of {backbone.dimension} features, but got the shape {features.shape}"
        )
    if not (np.abs(features) < LARGEST_FEATURE).all():
        raise InvalidInputError("the features hold NaN, infinite or absurdly large values")


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold <= 1:
        raise InvalidInputError(f"the threshold must be from 0 to 1, not {threshold}")


def judge(scorer: Scorer, rule: Familiarity, features: Floats) -> tuple[Floats, Floats]:
    """Logits and familiarity, each images x categories."""
    logits, cosines = scorer.score(features, rule.leading)
    return logits, rule.of(cosines)


def winners_scores(logits: Floats, familiarities: Floats) -> Floats:
    familiar = familiarities[np.arange(len(logits)), logits.argmax(axis=1)]
    # A close rival pulls the score towards the default threshold, but never across it.
    doubt = 1 - softmax(logits, axis=1).max(axis=1)
    return np.asarray(familiar - doubt * np.maximum(familiar - DEFAULT_THRESHOLD, 0))


@dataclass(frozen=True)
class Predictor:
    model_id: str
    version: int
    method: str
    backbone: BackboneId
    names: tuple[str, ...]
    scorer: Scorer | None  # None while no category is taught
    familiarity: Familiarity

    def predict(self, features: Floats, threshold: float = DEFAULT_THRESHOLD) -> list[Guess]:
        check_features(features, self.backbone)
        if self.scorer is None or not len(features):
            return [Guess("", 0.0, False)] * len(features)
        logits, familiar = judge(self.scorer, self.familiarity, features)
        scores = winners_scores(logits, familiar).tolist()
        return [
            Guess(self.names[winner], score, score >= threshold)
            for winner, score in zip(logits.argmax(axis=1), scores, strict=True)
        ]
