"""Features in, guesses out: the part of a model that the classifier holds."""

import json
from dataclasses import asdict, dataclass

import numpy as np
import safetensors.numpy
from scipy.special import softmax

from recall_core.arrays import Floats
from recall_core.backbones.record import BackboneId
from recall_core.errors import InvalidInputError
from recall_core.learners.base import Scorer
from recall_core.learners.embedding import (
    BORDERLINE_COSINE,
    LEADING_FEATURES,
    LOWER_BORDERLINES,
    familiarity,
)
from recall_core.learners.registry import scorer_type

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

    def predict(self, features: Floats, threshold: float = DEFAULT_THRESHOLD) -> list[Guess]:
        check_features(features, self.backbone)
        if self.scorer is None or not len(features):
            return [Guess("", 0.0, False)] * len(features)
        logits, familiar = self.score(features)
        scores = winners_scores(logits, familiar).tolist()
        return [
            Guess(self.names[winner], score, score >= threshold)
            for winner, score in zip(logits.argmax(axis=1), scores, strict=True)
        ]

    def score(self, features: Floats) -> tuple[Floats, Floats]:
        """Logits and familiarity, each images x categories. There must be a category."""
        assert self.scorer is not None
        name = self.backbone.name
        logits, cosines = self.scorer.score(features, LEADING_FEATURES.get(name))
        return logits, familiarity(cosines, LOWER_BORDERLINES.get(name, BORDERLINE_COSINE))

    def to_bytes(self) -> bytes:
        fields = [self.model_id, self.version, self.method, asdict(self.backbone), self.names]
        tensors = self.scorer.tensors() if self.scorer else {}
        header = np.frombuffer(json.dumps(fields).encode(), np.uint8)
        return safetensors.numpy.save({**tensors, "header": header})

    @classmethod
    def from_bytes(cls, content: bytes) -> "Predictor":
        tensors = safetensors.numpy.load(content)
        model_id, version, method, backbone, names = json.loads(tensors.pop("header").tobytes())
        scorer = scorer_type(method).from_tensors(tensors) if names else None
        return cls(model_id, version, method, BackboneId(**backbone), tuple(names), scorer)
