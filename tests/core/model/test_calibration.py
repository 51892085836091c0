from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import TINY, features, merged, model_of, sequence

from recall_core import InvalidInputError
from recall_core.model.calibration import calibrated
from recall_core.model.model import Model
from recall_core.model.store import ModelStore
from recall_core.networks.backbones.catalogue import BUILT_IN
from recall_core.networks.backbones.record import Familiarity, Traits
from recall_core.networks.backbones.resnet50 import RESNET50
from recall_core.teaching.teacher import Teacher

MODEL = model_of("ab")


def look_alikes(count, seed=1):
    return features("a", count, seed) + 0.8 * features("stranger", count, seed)


def site(count=100, seed=1):
    return {"a": features("a", seed=seed), "other": look_alikes(count, seed)}


def scores(model, rows):
    return np.array([guess.score for guess in model.predictor.predict(rows)])


@given(st.integers(1, 200), st.floats(0.001, 0.999), st.integers(1, 99))
def test_no_more_pass_than_wanted_and_the_report_is_what_the_model_does(count, wanted, seed):
    shown = site(count, seed)
    model, report = calibrated(MODEL, shown, wanted)
    assert report.untaught_known == np.mean(scores(model, shown["other"]) >= 0.5) <= wanted
    assert report.untaught_known_before == np.mean(scores(MODEL, shown["other"]) >= 0.5)
    assert report.right_and_known == np.mean(scores(model, shown["a"]) >= 0.5)
    assert ("so few" in str(report)) == (wanted < 1 / (count + 1) - 1e-9)
    assert calibrated(model, shown, wanted)[0].calibration == model.calibration


def test_a_backbones_strictness_holds_only_until_a_site_calibrates(monkeypatch):
    rows, fitted = site()["other"], calibrated(MODEL, site(), 0.1)[0]
    lax_scores, fitted_scores = scores(MODEL, rows), scores(fitted, rows)
    strict = replace(RESNET50, traits=Traits(Familiarity(strict=0.99)))
    monkeypatch.setitem(BUILT_IN, TINY.name, strict)
    model = replace(MODEL)  # without the cached predictor
    assert scores(model, rows).max() < 0.5 < lax_scores.mean()
    assert calibrated(model, site(), 0.1)[1].untaught_known_before == 0
    assert (scores(replace(fitted), rows) == fitted_scores).all()


def test_the_rate_holds_on_new_photos_and_the_labels_stay():
    new = look_alikes(2000, seed=99)
    models = [calibrated(MODEL, site(60, seed), 0.1)[0] for seed in range(1, 21)]
    assert np.mean(scores(MODEL, new) >= 0.5) > 0.9
    assert 0.04 < np.mean([scores(model, new) >= 0.5 for model in models]) <= 0.11
    before, after = ([g.label for g in m.predictor.predict(new)] for m in (MODEL, models[0]))
    assert before == after


def test_things_that_are_easy_to_refuse_do_not_open_the_door_to_all_else():
    model, report = calibrated(MODEL, {"a": features("a", seed=1), "wall": features("x")}, 0.1)
    assert (model.calibration, report.right_and_known, report.untaught_known) == (0.5, 1, 0)


def test_a_name_in_another_letter_case_is_the_taught_one_unless_that_is_unclear():
    shown = {"COFFEE_mug": features("coffee mug", seed=1), "other": features("x")}
    assert calibrated(model_of(["coffee mug"]), shown, 0.1)[1].right_and_known == 1
    with pytest.raises(InvalidInputError, match="could be 'coffee mug' or 'Coffee mug'"):
        calibrated(model_of(["coffee mug", "Coffee mug"]), shown, 0.1)


@pytest.mark.parametrize(
    ("shown", "wanted", "said"),
    [
        ({"a": features("a")}, 0.05, "of untaught things too"),
        ({"a": features("a"), "x": features("x", 0)}, 0.05, "of untaught things too"),
        ({"x": features("x")}, 0.05, "of taught things too"),
        *((site(), wanted, "between 0 and 1") for wanted in (0, 1, 5, float("nan"))),
    ],
)
def test_what_cannot_be_fitted_is_refused(shown, wanted, said):
    with pytest.raises(InvalidInputError, match=said):
        calibrated(MODEL, shown, wanted)


def test_it_outlasts_other_changes_but_not_forgetting_all():
    model = replace(MODEL, calibration=0.8)
    other = replace(model_of("z"), calibration=0.3)
    changed = merged(model.taught(sequence("c")).renamed("a", "d").without("b"), other)
    assert changed.predictor.calibration == 0.8
    assert changed.emptied().calibration is changed.uncalibrated().calibration is None


def test_a_teacher_keeps_staged_views_until_they_have_served(tmp_path):
    teacher = Teacher(ModelStore(tmp_path, Model.empty("analytic", TINY)))
    teacher.change(lambda model: model.taught(sequence("a")))
    for name, said in {"a": "no views are staged", "x": "of untaught things too"}.items():
        with pytest.raises(InvalidInputError, match=said):
            teacher.calibrate(0.1)
        teacher.add(name, 12, lambda *_, name=name: sequence(name, seed=1)[name])
    version, report = teacher.calibrate(0.1)
    assert (version, report.taught_photos, report.untaught_photos) == (2, 12, 12)
    assert teacher.drafts.waiting() == {}
