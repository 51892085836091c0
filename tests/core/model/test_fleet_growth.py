"""A model's size follows what was taught, however often its folder has moved."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from recall_core.arrays import unit
from recall_core.learners.analytic import AnalyticLearner, scatter_of
from recall_core.learners.embedding import embed
from recall_core.model.formats.model_file import decode, encode
from recall_core.model.journal.records import Author, Journal
from recall_core.model.journal.scatter import compact
from recall_core.model.journal.transaction import Transaction
from recall_core.model.model import Model
from recall_core.model.store import ModelStore
from recall_core.model.views import Views
from recall_core.networks.backbones.record import BackboneId

WIDE = BackboneId("wide", "0" * 64, 384)
VIEWS = 8


def shown(seed, count=VIEWS):
    return np.random.default_rng(seed).exponential(size=(count, WIDE.dimension)).astype("f")


def taught(model, seed):
    return model.taught({str(seed): Views.of(shown(seed))})


def assert_as_if_taught_at_once(model, lessons):
    right = AnalyticLearner.empty(WIDE.dimension).learn({n: shown(n) for n in range(lessons)})
    assert model.learner.freedom == right.freedom
    np.testing.assert_allclose(
        model.learner.scatter, right.scatter, atol=1e-4 * right.scatter.max()
    )


def test_twelve_moves_leave_a_model_no_larger(tmp_path):
    store = ModelStore(tmp_path / "0", Model.empty("analytic", WIDE))
    store.change(lambda model: taught(model, 0))
    first = len(store.content)
    for move in range(1, 13):
        store = ModelStore(shutil.copytree(store.folder, tmp_path / str(move)))
        store.change(lambda model, move=move: taught(model, move))
        assert len(store.content) < first
    assert len(store.model.journal.scatters) == 13
    assert_as_if_taught_at_once(ModelStore(store.folder).model, 13)


def test_a_model_that_has_grown_by_a_thousand_moves_shrinks_to_what_was_taught():
    empty, scatters, lessons = Model.empty("analytic", WIDE), {}, Transaction(Journal())
    for move in range(1000):
        alone, writer = empty.learner.learn({0: shown(move)}), Transaction(Journal())
        writer.add_scatter(alone.scatter, alone.freedom)
        lessons.add(str(move), VIEWS, VIEWS, alone.means[0])
        # As format 3 kept them. Most are factored at once, to spare the test's memory.
        [(key, part)] = writer.done().scatters.items()
        scatters[key] = (
            replace(part, scatter=compact(part.scatter, part.freedom)) if move > 99 else part
        )
    grown = encode(replace(empty, journal=replace(lessons.done(), scatters=scatters)), [])
    model = taught(decode(grown, "grown")[0], 1000)
    assert len(encode(model, [])) < 1.1 * 1001 * shown(0).nbytes < len(grown) / 2
    assert_as_if_taught_at_once(model, 1001)


def test_a_writer_stays_exact_as_its_factor_grows_into_a_triangle():
    model, forms = taught(Model.empty("analytic", WIDE), 0).by(Author()), []
    for seed in range(1, 32):
        model = taught(model, seed)
        forms.append(model.journal.scatters[model.journal.author.writer].scatter.ndim)
    assert forms == [2] * 27 + [1] * 4
    assert_as_if_taught_at_once(model, 32)


@pytest.mark.parametrize("seed", range(3))
def test_a_factor_is_the_same_for_all_views_that_scatter_alike(seed):
    """So it cannot tell which of them were shown."""
    views = embed(shown(seed))
    shifts = views - views.mean(axis=0)
    mixed = np.linalg.qr(np.random.default_rng(seed).normal(size=(VIEWS, VIEWS)))[0] @ shifts
    factor, other = (compact(scatter_of(rows), VIEWS - 1) for rows in (shifts, mixed))
    assert factor.shape == (VIEWS - 1, WIDE.dimension)
    np.testing.assert_allclose(factor, other, atol=1e-4)
    assert np.abs(unit(factor) @ unit(shifts).T).max() < 0.999
