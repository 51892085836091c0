"""Taking in what other models know."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from recall_core.errors import InvalidInputError, StoreError, UnsupportedError
from recall_core.model.journal.conflicts import Conflict, conflicts, overlap_warnings
from recall_core.model.journal.records import Author, Merge
from recall_core.model.journal.union import deferring, is_same, union, with_deferred, with_shares
from recall_core.model.merging.name_collisions import collision_warnings
from recall_core.model.merging.report import MergeReport, compared
from recall_core.model.model import Model


def merged(model: Model, others: Sequence[Model]) -> tuple[Model, MergeReport]:
    """`model` itself, if the others hold nothing new."""
    if not others:
        raise InvalidInputError("give at least one model to merge")
    for other in others:
        check_mergeable(model, other)
    held = model.lessons_kept()[0]
    own, *journals = with_deferred([each.lessons_kept()[0] for each in (model, *others)])
    journal = own
    found: list[Conflict] = []
    warnings: list[str] = []
    for theirs in journals:
        ours, journal = journal, union(journal, theirs)
        found += conflicts(ours, theirs, journal)
        warnings += overlap_warnings(ours, theirs)
    # Even a conflict that we win is worth a version: it is then named only once.
    if not found and is_same(journal.tidied(), held):
        return model, compared(model, model)
    # We have no side where only the others disagree.
    with_us = conflicts(own, reduce(union, journals), journal) if found else ()
    contested = frozenset(key for conflict in with_us for key in conflict.records)
    if waiting := held.deferred:
        unknown = waiting.stamps.keys() - journal.stamps.keys()
        journal = deferring(journal, with_shares(waiting, unknown))
    result = usable(model.following(replace(journal.tidied(), merge=Merge(contested))))
    warnings += collision_warnings(result, [own, *journals])
    return result, compared(model, result, [conflict.text for conflict in found], warnings)


def replaced(model: Model, other: Model) -> tuple[Model, MergeReport]:
    """As if the other's file were copied over ours, but it can be undone, and does not travel."""
    model.backbone.require(other.backbone)
    result = usable(replace(other, id=model.id, version=model.version))
    if result.journal is not None:
        # Our own scatter may be older there, and must not grow a second time from that state.
        journal = replace(result.journal, merge=Merge(), deferred=None, author=Author())
        result = replace(result, journal=journal)
    return result, compared(model, result)


def check_mergeable(model: Model, other: Model) -> None:
    model.backbone.require(other.backbone)
    if other.method != model.method or model.journal is None:
        raise UnsupportedError(
            f"a model of {other.method} cannot merge into one of {model.method}; "
            "only analytic models merge"
        )
    if model.lessons_kept()[1].tuning.power != other.lessons_kept()[1].tuning.power:
        raise UnsupportedError("one model is from before its backbone was built in; teach it anew")


def usable(model: Model) -> Model:
    try:
        model.predictor.predict(np.ones((1, model.backbone.dimension), np.float32))
    except (ValueError, IndexError, np.linalg.LinAlgError) as error:
        raise StoreError("the other model's weights cannot be used") from error
    return model
