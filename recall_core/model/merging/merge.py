"""Taking in what other models know."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import combinations

import numpy as np

from recall_core.errors import InvalidInputError, StoreError, UnsupportedError
from recall_core.learners.analytic import check_power
from recall_core.model.journal.conflicts import Conflict, conflicts, overlap_warnings
from recall_core.model.journal.records import Author
from recall_core.model.journal.union import is_same, union
from recall_core.model.merging.name_collisions import collision_warnings
from recall_core.model.merging.report import MergeReport, compared
from recall_core.model.model import Model, check_size


def merged(model: Model, others: Sequence[Model]) -> tuple[Model, MergeReport]:
    """`model` itself, if the others hold nothing new."""
    if not others:
        raise InvalidInputError("give at least one model to merge")
    for other in others:
        check_mergeable(model, other)
    if model.journal is None:
        return (result := _added_up(model, others)), compared(model, result)
    journal, journals = model.journal, [other.lessons_kept()[0] for other in others]
    found: list[Conflict] = []
    warnings: list[str] = []
    for theirs in journals:
        ours, journal = journal, union(journal, theirs)
        found += conflicts(ours, theirs, journal)
        warnings += overlap_warnings(ours, theirs)
    # Even a conflict that we win is worth a version: it is then named only once.
    if not found and is_same(journal, model.journal):
        return model, compared(model, model)
    contested = frozenset(lesson for conflict in found for lesson in conflict.lessons)
    result = _usable(model.following(replace(journal, contested=contested)))
    warnings += collision_warnings(result, [model.journal, *journals])
    return result, compared(model, result, [conflict.text for conflict in found], warnings)


def replaced(model: Model, other: Model) -> tuple[Model, MergeReport]:
    """As if the other's file were copied over ours, but it can be undone, and does not travel."""
    model.backbone.require(other.backbone)
    result = _usable(replace(other, id=model.id, version=model.version))
    if result.journal is not None:
        # Our own spread may be older there, and must not grow a second time from that state.
        result = replace(
            result, journal=replace(result.journal, contested=frozenset(), author=Author())
        )
    return result, compared(model, result)


def check_mergeable(model: Model, other: Model) -> None:
    model.backbone.require(other.backbone)
    if other.method != model.method:
        raise UnsupportedError(
            f"a model of {other.method} cannot merge into one of {model.method}; "
            "only analytic models merge"
        )
    if model.journal is not None:
        check_power(model.lessons_kept()[1], other.lessons_kept()[1])


def _usable(model: Model) -> Model:
    try:
        model.predictor.predict(np.ones((1, model.backbone.dimension), np.float32))
    except (ValueError, IndexError, np.linalg.LinAlgError) as error:
        raise StoreError("the other model's weights cannot be used") from error
    return model


def _added_up(model: Model, others: Sequence[Model]) -> Model:
    """For a method that keeps no lessons, and so cannot tell what it has already."""
    if any(_is_copy(*pair) for pair in combinations((model, *others), 2)):
        raise InvalidInputError("the same model is given twice, and would count twice")

    def add(ours: Model, theirs: Model) -> Model:
        counts, positions = ours.adding(theirs.views)
        check_size(len(counts))
        return replace(ours, views=counts, learner=ours.learner.merge(theirs.learner, positions))

    return reduce(add, others, model)


def _is_copy(one: Model, other: Model) -> bool:
    """Copies that were taught apart keep one id, and may even reach one version."""
    if (one.id, one.version, one.views) != (other.id, other.version, other.views):
        return False
    theirs = other.learner.tensors()
    return all(np.array_equal(t, theirs.get(n, ())) for n, t in one.learner.tensors().items())
