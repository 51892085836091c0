"""Stored formats, and what goes to a classifier of another release."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from made_up import TINY, features, model_of

from recall_core import BackboneError, UnsupportedError
from recall_core.learners.registry import METHODS
from recall_core.model.formats import model_file, transfer
from recall_core.model.model import Model
from recall_core.model.store import MODEL_FILE, ModelStore
from recall_core.networks.backbones.catalogue import BUILT_IN
from recall_core.networks.backbones.record import BackboneId, Familiarity

FIXTURES = Path(__file__).parents[2] / "fixtures"


def test_format_1_is_calibrated_into_format_2_and_undone_back(tmp_path):
    store = ModelStore(shutil.copytree(FIXTURES / "format-1/recall", tmp_path / "model"))
    assert store.model.calibration is None
    store.calibrate({"mug": features("mug", seed=1), "other": features("other")}, 0.1)
    assert b'"format":"2"' in (store.folder / MODEL_FILE).read_bytes()
    assert ModelStore(store.folder).model.calibration == store.model.calibration is not None
    assert list(ModelStore(store.folder).undo(2).views) == ["mug", "Äpfel grün"]
    assert b'"format":"1"' in (store.folder / MODEL_FILE).read_bytes()


def test_format_2_gives_the_scores_that_it_gave_when_it_was_written(tmp_path):
    store = ModelStore(shutil.copytree(FIXTURES / "format-2/analytic", tmp_path / "model"))
    queries = safetensors.numpy.load_file(FIXTURES / "format-2/queries.safetensors")
    for scores in (queries["calibrated"], queries["undone"]):
        guesses = store.model.predictor.predict(queries["features"])
        np.testing.assert_allclose([guess.score for guess in guesses], scores, atol=1e-4)
        store.undo()
    assert np.abs(queries["calibrated"] - queries["undone"]).max() > 0.05


def test_a_quadratic_model_gives_the_logits_that_it_gave_when_it_was_written():
    folder = FIXTURES / "format-1/quadratic"
    queries = safetensors.numpy.load_file(folder / "queries.safetensors")
    scorer = ModelStore(folder).model.predictor.scorer
    np.testing.assert_allclose(scorer.outputs(queries["features"]), queries["logits"], atol=1e-2)


def test_every_format_has_a_fixture():
    assert {path.name for path in FIXTURES.glob("format-*")} == {
        f"format-{number}" for number in model_file.READERS
    }


@pytest.mark.parametrize("method", ["analytic", "recall"])
def test_the_first_releases_classifier_gets_what_its_learner_sent(method):
    sent = (FIXTURES / "transfer-1" / f"{method}.safetensors").read_bytes()
    ours = ModelStore(FIXTURES / "format-1" / method).model.predictor
    theirs, now = map(safetensors.numpy.load, (sent, transfer.to_bytes(ours)))
    assert theirs.keys() == now.keys()
    for name, tensor in theirs.items():
        np.testing.assert_allclose(now[name], tensor, atol=1e-3)
    assert {guess.label for guess in transfer.from_bytes(sent).predict(features("mug"))} == {"mug"}


@pytest.mark.parametrize("name", ["resnet50", "resnet50-s34", "dinov2-small", "dinov2-base"])
def test_the_first_releases_backbones_need_no_newer_classifier(name):
    predictor = Model.empty("analytic", BUILT_IN[name].id).predictor
    assert list(safetensors.numpy.load(content := transfer.to_bytes(predictor))) == ["header"]
    assert transfer.from_bytes(content) == predictor


@pytest.mark.parametrize(
    "new", [{"familiarity": Familiarity(0.9)}, {"method": "new"}, {"calibration": 0.7}]
)
def test_a_model_that_the_first_release_would_misjudge_matches_none_of_its_frames(new, monkeypatch):
    monkeypatch.setitem(METHODS, "new", METHODS["analytic"])
    predictor = replace(model_of("ab").predictor, **new)
    content = transfer.to_bytes(predictor)
    *_, backbone, names = json.loads(safetensors.numpy.load(content)["header"].tobytes())
    assert names == []
    with pytest.raises(BackboneError, match="upgrade the classifier"):
        BackboneId(**backbone).require(TINY)
    assert transfer.from_bytes(content).predict(features("a")) == predictor.predict(features("a"))


def test_a_later_releases_model_is_refused(monkeypatch):
    predictor = replace(model_of("ab").predictor, method="of the future")
    with pytest.raises(UnsupportedError, match="of the future needs a newer"):
        transfer.from_bytes(transfer.to_bytes(predictor))
    with monkeypatch.context() as patch:
        patch.setattr(transfer, "FORMAT", transfer.FORMAT + 1)
        content = transfer.to_bytes(replace(model_of("a").predictor, familiarity=Familiarity(0.9)))
    with pytest.raises(UnsupportedError, match="upgrade"):
        transfer.from_bytes(content)
