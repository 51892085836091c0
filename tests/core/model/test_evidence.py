"""The fitted rule, on made-up features. tests/core/test_accuracy.py has it on photos."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall_core.learners.embedding import embed
from recall_core.model.formats import model_file, transfer
from recall_core.model.model import Model
from recall_core.model.views import Views
from recall_core.networks.backbones.siglip2 import SIGLIP2_BASE


def views(seed, noise=0.3, count=8):
    random = np.random.default_rng(seed)
    return np.float32(random.normal(size=768) + noise * random.normal(size=(count, 768)))


STRANGERS = np.vstack([views(seed, count=1) for seed in range(5000, 5200)])


def model_of(seeds, method="analytic", noise=0.3):
    sequence = {str(seed): Views.of(views(seed, noise)) for seed in seeds}
    return Model.empty(method, SIGLIP2_BASE.id).taught(sequence)


def scores(predictor, rows):
    return [guess.score for guess in predictor.predict(rows)]


@pytest.mark.parametrize(
    ("count", "method"), [(1, "analytic"), (2, "analytic"), (1000, "analytic"), (4, "recall")]
)
def test_any_number_of_categories_knows_its_own_and_no_stranger(count, method):
    predictor = model_of(range(count), method).predictor
    np.testing.assert_allclose(
        predictor.scorer.category_means()[0], embed(views(0), 1).mean(0), atol=1e-5
    )
    own = predictor.predict(views(0, count=12)[8:])
    assert {(guess.label, guess.known) for guess in own} == {("0", True)}
    assert not any(guess.known for guess in predictor.predict(STRANGERS))


@pytest.mark.parametrize("method", ["analytic", "recall"])
def test_among_several_categories_a_stranger_is_far_from_the_threshold(method):
    assert max(scores(model_of(range(4), method).predictor, STRANGERS)) < 0.1


@given(st.permutations(range(3)), st.sampled_from([0, 0.3, 5]), st.sampled_from([0, 1e-3, 1e6]))
def test_scores_are_shares_whatever_the_order_and_the_scale(order, noise, scale):
    rows = scale * np.vstack([views(0, noise), views(7)])
    first, other = (scores(model_of(o, noise=noise).predictor, rows) for o in (range(3), order))
    assert 0 <= min(first) <= max(first) <= 1
    np.testing.assert_allclose(other, first, atol=1e-3)


def test_the_classifiers_copy_has_the_same_rule_and_calibration():
    predictor, rows = replace(model_of(range(3)), calibration=0.7).predictor, views(0) + views(9)
    received = transfer.from_bytes(transfer.to_bytes(predictor))
    assert received.familiarity == SIGLIP2_BASE.traits.familiarity
    assert received.predict(rows) == predictor.predict(rows)


@pytest.mark.parametrize("method", ["analytic", "recall"])
def test_a_stored_model_keeps_its_power(method):
    model, rows = model_of(range(2), method), views(0) + views(9)
    opened = model_file.decode(model_file.encode(model, []), None)[0].predictor
    assert (opened.scorer.power, opened.predict(rows)) == (1, model.predictor.predict(rows))
