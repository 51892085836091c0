"""What a robot knows: a learner, and the names of its categories."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import combinations
from pathlib import Path

import numpy as np

from recall_core.arrays import Progress, no_progress
from recall_core.backbones.catalogue import traits_of
from recall_core.backbones.record import BackboneId
from recall_core.errors import (
    InvalidInputError,
    InvalidNameError,
    LimitError,
    TooFewViewsError,
    UnknownCategoryError,
    UnsupportedError,
)
from recall_core.learners.base import Learner
from recall_core.learners.registry import find_method
from recall_core.model.predictor import Predictor, check_features
from recall_core.model.views import Views
from recall_core.names import clean_name, clean_names

MAX_CATEGORIES = 10_000


@dataclass(frozen=True)
class Model:
    """Immutable: each change returns a new model, to which the store gives the next version."""

    id: str
    version: int
    method: str
    backbone: BackboneId
    views: Mapping[str, int]  # by name, in the learner's order
    learner: Learner
    backbone_folder: Path | None = None  # where an exported backbone was last given
    calibration: float | None = None  # the familiarity at which this site's images become known

    @classmethod
    def empty(cls, method: str, backbone: BackboneId, folder: Path | None = None) -> "Model":
        learner = find_method(method).new_learner(
            backbone.dimension, traits_of(backbone.name).tuning
        )
        return cls(uuid.uuid4().hex, 0, method, backbone, {}, learner, folder)

    @cached_property
    def predictor(self) -> Predictor:
        scorer = self.learner.scorer() if self.views else None
        names, rule = tuple(self.views), traits_of(self.backbone.name).familiarity
        return Predictor(
            self.id, self.version, self.method, self.backbone, names, scorer, rule, self.calibration
        )

    def teachable(self, names: Iterable[str]) -> list[str]:
        """The clean names, if they can be taught as one sequence. Ask before gathering views."""
        cleaned = clean_names(names)
        new = [name for name in cleaned if name not in self.views]
        _check_size(len(self.views) + len(new))
        self.learner.check(new, [name for name in cleaned if name in self.views])
        return cleaned

    def taught(self, sequence: Mapping[str, Views], progress: Progress = no_progress) -> "Model":
        shown = dict(zip(self.teachable(sequence), sequence.values(), strict=True))
        for name, views in shown.items():
            if not len(views):
                raise TooFewViewsError(f"there is no view of {name!r} to learn from")
            check_features(views.features, self.backbone)
            check_features(views.variations, self.backbone)
        counts, positions = self._adding({name: len(views) for name, views in shown.items()})
        features = [views.for_learning() for views in shown.values()]
        learner = self.learner.learn(dict(zip(positions, features, strict=True)), progress)
        return replace(self, views=counts, learner=learner)

    def without(self, names: Iterable[str]) -> "Model":
        dropped = {self._known(name) for name in clean_names(names)}
        kept = {name: count for name, count in self.views.items() if name not in dropped}
        if not kept:
            return self.emptied()
        positions = [position for position, name in enumerate(self.views) if name in kept]
        return replace(self, views=kept, learner=self.learner.keep(positions))

    def emptied(self) -> "Model":
        learner = Model.empty(self.method, self.backbone).learner
        return replace(self, views={}, learner=learner, calibration=None)

    def uncalibrated(self) -> "Model":
        if self.calibration is None:
            raise InvalidInputError("the model has no calibration to remove")
        return replace(self, calibration=None)

    def renamed(self, name: str, new_name: str) -> "Model":
        old, new = self._known(clean_name(name)), clean_name(new_name)
        if new in self.views:
            raise InvalidNameError(f"there already is a category {new!r}")
        views = {(new if key == old else key): count for key, count in self.views.items()}
        return replace(self, views=views)

    def merged(self, others: Sequence["Model"]) -> "Model":
        if not others:
            raise InvalidInputError("give at least one model to merge")
        if any(a._is_same(b) for a, b in combinations((self, *others), 2)):
            raise InvalidInputError("the same model is given twice, and would count twice")
        return reduce(Model._merged_with, others, self)

    def _is_same(self, other: "Model") -> bool:
        """Copies that were taught apart keep one id, and may even reach one version."""
        if (self.id, self.version, self.views) != (other.id, other.version, other.views):
            return False
        theirs = other.learner.tensors()
        return all(np.array_equal(t, theirs.get(n, ())) for n, t in self.learner.tensors().items())

    def _merged_with(self, other: "Model") -> "Model":
        self.backbone.require(other.backbone)
        if other.method != self.method:
            raise UnsupportedError(
                f"a model of {other.method} cannot merge into one of {self.method}; "
                "only analytic models merge"
            )
        counts, positions = self._adding(other.views)
        _check_size(len(counts))
        return replace(self, views=counts, learner=self.learner.merge(other.learner, positions))

    def _adding(self, added: Mapping[str, int]) -> tuple[dict[str, int], list[int]]:
        """All view counts with `added`, and the position of each added name."""
        counts = dict(self.views)
        for name, count in added.items():
            counts[name] = counts.get(name, 0) + count
        positions = {name: position for position, name in enumerate(counts)}
        return counts, [positions[name] for name in added]

    def _known(self, name: str) -> str:
        if name not in self.views:
            raise UnknownCategoryError(f"there is no category {name!r}")
        return name


def _check_size(categories: int) -> None:
    if categories > MAX_CATEGORIES:
        raise LimitError(f"a model holds at most {MAX_CATEGORIES} categories")
