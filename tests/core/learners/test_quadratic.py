"""`quadratic` against its equations, and what it keeps of a category."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import TINY, features, merged, model_of

from recall_core import UnsupportedError
from recall_core.arrays import unit
from recall_core.learners import quadratic
from recall_core.learners.analytic import PRIOR_VIEWS, covariance, unpack
from recall_core.learners.embedding import embed
from recall_core.learners.quadratic import QuadraticLearner
from recall_core.networks.backbones.record import Tuning

EMPTY = QuadraticLearner.empty(TINY.dimension)
COUNTS = {"a": 40, "b": 8, "c": 25}


def learner_of(names):
    return EMPTY.learn({at: features(name, COUNTS[name]) for at, name in enumerate(names)})


def own_covariance(learner, position=0):
    axes = learner.axes[position].astype(float)
    return axes.T @ axes


def test_the_logits_rank_by_each_categorys_own_gaussian():
    learner = learner_of("abc")
    shared, shown = learner.shared, features("a", 3, seed=1) + features("c", 3, seed=1)
    scatter = unpack(shared.scatter, TINY.dimension).astype(float)
    scatter += np.tril(scatter, -1).T
    common = covariance(scatter.copy(), shared.freedom, shared.tuning.shrinkage)
    variation = np.trace(np.linalg.solve(common, scatter)) / (shared.freedom + PRIOR_VIEWS)
    expected = []
    for position, (mean, count) in enumerate(zip(shared.means, shared.counts, strict=True)):
        own, away = common + 0.1 * own_covariance(learner, position), embed(shown) - mean
        distances = (away * np.linalg.solve(own, away.T).T).sum(axis=1)
        expected.append(variation / count - distances - np.linalg.slogdet(own)[1])
    logits, cosines = learner.scorer().score(shown)
    leads = [unit(np.diff(rows)) for rows in (logits, np.transpose(expected))]
    np.testing.assert_allclose(*leads, atol=1e-3)
    np.testing.assert_array_equal(cosines, shared.scorer().score(shown)[1])


def test_it_tells_apart_categories_that_differ_only_in_how_they_vary():
    random = np.random.default_rng(0)

    def views(axis):
        noise = random.normal(0, 0.003, (200, TINY.dimension))
        noise[:, axis] = np.tile([-0.8, 0.8], 100)
        return (1 + noise).astype(np.float32)

    empty = QuadraticLearner.empty(TINY.dimension, None, Tuning(power=1))  # keeps the means equal
    learner, shown = empty.learn({0: views(0), 1: views(1)}), np.vstack([views(0), views(1)])
    own, shared = (
        np.mean(each.scorer().outputs(shown).argmax(axis=1) == np.repeat([0, 1], 200))
        for each in (learner, learner.shared)
    )
    assert own > 0.95 and shared < 0.65


@given(st.permutations("abc"))
def test_the_order_of_the_categories_makes_no_difference(order):
    learner, shown = EMPTY, features("a", 4, seed=1)
    for position, name in enumerate(order):
        learner = learner.learn({position: features(name, COUNTS[name])})
    expected = learner_of(order).scorer().outputs(shown)
    np.testing.assert_allclose(learner.scorer().outputs(shown), expected, atol=1e-2)


@given(st.integers(1, 33), st.integers(1, 4))
def test_an_axis_takes_eight_different_views(count, times):
    [axes] = EMPTY.learn({0: np.tile(features("a", count), (times, 1))}).axes
    assert len(axes) == (count - 1) // 8


def test_no_number_of_views_gives_more_than_32_axes():
    rows = np.random.default_rng(0).normal(size=(1100, 400))
    assert len(quadratic.leading_axes(rows[:0], rows)) == 32


def test_lessons_add_up_to_the_covariance_of_all_their_views(monkeypatch):
    monkeypatch.setattr(quadratic, "VIEWS_PER_AXIS", 1)
    monkeypatch.setattr(quadratic, "VIEWS_AT_ONCE", 4)
    lessons = [features("a", 9), features("b", 6)]
    learner = EMPTY.learn({0: lessons[0]}).learn({0: lessons[1]})
    expected = np.cov(embed(np.vstack(lessons)).T, bias=True)
    np.testing.assert_allclose(own_covariance(learner), expected, atol=1e-4)


def test_forgetting_takes_the_categorys_axes_along():
    learner = learner_of("abc").keep([1, 2])
    assert [len(axes) for axes in learner.axes] == [0, 3]


def test_it_refuses_to_merge():
    with pytest.raises(UnsupportedError, match="only analytic"):
        merged(*(model_of(names, method="quadratic") for names in ("ab", "cd")))
