"""The rule behind "not this". benchmarks/corrections.py measures it on all of Grocery."""

from dataclasses import replace

import numpy as np
import pytest
from corrections import around_vetoes
from features import load
from hypothesis import given
from hypothesis import strategies as st
from made_up import features, model_of
from measures import teach
from real_data import dataset

from recall_core.bench.data.feature_cache import FeatureCache
from recall_core.model.calibration import calibrated
from recall_core.model.corrections import ruled_out
from recall_core.model.formats import transfer
from recall_core.model.views import Views


def twin(name, share=0.4, seed=0, other="twin"):
    """Something that is mostly like `name`."""
    return (1 - share) * features(name, seed=seed) + share * features(other, seed=seed)


def outcomes(model, rows):
    return {(guess.label, guess.known) for guess in model.predictor.predict(rows)}


def unvetoed(model):
    return replace(model.predictor, vetoes=None)


def known(model, rows):
    return [guess.known for guess in model.predictor.predict(rows)]


@pytest.mark.parametrize("names", ["a", "ab", "abcdef"])
@pytest.mark.parametrize("against", ["a", ""])
@pytest.mark.parametrize("calibration", [None, 0.05])
def test_the_look_alike_stops_passing_and_all_else_stays(names, against, calibration):
    before = replace(model_of(names), calibration=calibration)
    assert outcomes(before, twin("a", seed=1)) == {("a", True)}
    after = ruled_out(before, Views.of(twin("a")), against)
    assert not any(known(after, twin("a", seed=1)))
    real = np.concatenate([features(name, seed=1) for name in names])
    assert after.predictor.predict(real) == unvetoed(after).predict(real)
    assert all(known(after, real))


def test_the_score_falls_without_a_jump():
    model = ruled_out(model_of("abc"), Views.of(twin("a")))
    way = np.array([twin("a", share, seed=1)[0] for share in np.linspace(0, 0.4, 400)])
    scores = np.array([guess.score for guess in model.predictor.predict(way)])
    assert (scores[0] > 0.9, scores[-1]) == (True, 0)
    assert np.abs(np.diff(scores)).max() < 0.1


@pytest.mark.parametrize("against", ["a", ""])
@pytest.mark.parametrize("seed", [0, 5])
def test_denying_the_very_object_that_was_taught_does_not_lose_it(against, seed):
    model = ruled_out(model_of("abc"), Views.of(features("a", seed=seed)), against)
    assert np.mean(known(model, features("a", 50, seed=1))) > 0.95  # a few lie right by the veto


def test_a_look_alike_that_is_taught_too_stays_known_and_takes_the_label():
    before = model_of("abc").taught({"twin": Views.of(twin("a"))})
    after = ruled_out(before, Views.of(twin("a", seed=2)), "a")
    assert outcomes(after, twin("a", seed=1)) == {("twin", True)}
    assert outcomes(after, features("a", seed=1)) == {("a", True)}
    # A side of it that was taken for the other does not bear that name any more.
    before = model_of("abc").taught({"twin": Views.of(twin("a", 1))})
    assert outcomes(before, twin("a", 0.25, seed=1)) == {("a", True)}
    after = ruled_out(before, Views.of(twin("a", 0.25)), "a")
    assert {label for label, _ in outcomes(after, twin("a", 0.25, seed=1))} == {"twin"}


@given(st.lists(st.tuples(st.sampled_from("abcxyz"), st.sampled_from(["", *"abc"])), max_size=5))
def test_vetoes_raise_no_score_of_a_label_and_act_in_any_order_and_batch(denials):
    forward = backward = model_of("abc")
    for (name, against), (last, its) in zip(denials, denials[::-1], strict=True):
        forward = ruled_out(forward, Views.of(twin(name)), against)
        backward = ruled_out(backward, Views.of(twin(last)), its)
    rows = np.concatenate([twin(name, 0.2, seed=1)[:4] for name in "abcxy"])
    for row, old, new in zip(
        rows, unvetoed(forward).predict(rows), forward.predictor.predict(rows), strict=True
    ):
        assert 0 <= new.score <= (old.score if new.label == old.label else 1)
        [alone] = backward.predictor.predict(row[None])
        assert (alone.label, alone.score) == (new.label, pytest.approx(new.score, abs=1e-3))


def test_calibrating_does_not_pay_for_what_is_ruled_out_already():
    shown = {"a": features("a", seed=1), "other": twin("a", seed=1)}
    assert calibrated(model_of("abc"), shown, 0.1)[0].calibration > 0.5
    model, report = calibrated(ruled_out(model_of("abc"), Views.of(twin("a")), "a"), shown, 0.1)
    assert model.calibration <= 0.5
    assert (report.untaught_known_before, report.untaught_known) == (0, 0)
    assert not any(known(model, shown["other"]))
    assert all(known(model, shown["a"]))


def test_vetoes_reach_the_classifier():
    predictor = ruled_out(model_of("abc"), Views.of(twin("a")), "a").predictor
    content, rows = transfer.to_bytes(predictor), twin("a", 0.2)
    assert transfer.from_bytes(content).predict(rows) == predictor.predict(rows)


@pytest.mark.weights
def test_real_look_alikes_among_groceries():
    train = load(FeatureCache("resnet50-s34", "cpu", "int8"), dataset("grocery/train"), 5)
    asked = train.drawn(2, np.random.default_rng(0))
    rest = train.rows(~asked)
    # The documented figures are those of ResNet50's lenient rule, which this calibration is.
    model = replace(teach(rest, rest.categories[::2], 41), calibration=0.5)
    found = around_vetoes(model, rest.sequence(rest.categories), train.rows(asked))
    right, passing, _ = found.pop("before")
    for still_right, still_passing, _ in found.values():
        assert still_passing <= passing / 2
        assert still_right >= right - 10
