"""Which folder and which backbone a learner takes, with each preset."""

from pathlib import Path

import pytest
from made_up import model_of
from probe import until

from recall_core.model.store import ModelStore
from recall_core.paths import DEFAULT_MODEL_DIR, RESNET50_MODEL_DIR


@pytest.mark.parametrize(
    ("preset", "method", "backbone"),
    [
        ("", "", "siglip2-base"),
        ("resnet50", "", "resnet50-s34"),
        ("resnet50", "recall", "resnet50"),
    ],
)
def test_a_new_model_gets_the_presets_backbone(running, preset, method, backbone):
    with running(["learner"], preset=preset, method=method) as robot:
        assert until(lambda: robot.infos, "the model")[-1].backbone == backbone


@pytest.mark.parametrize("preset", ["find", "resnet50"])
def test_a_taught_model_keeps_its_backbone(running, tmp_path, preset):
    ModelStore(tmp_path, model_of("ab")).save()
    with running(["learner"], preset=preset, model_dir=tmp_path) as robot:
        assert until(lambda: robot.infos, "the model")[-1].backbone == "tiny"


def test_the_log_says_how_to_get_the_former_default_model_back(running, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    ModelStore(Path(RESNET50_MODEL_DIR).expanduser(), model_of("ab")).save()
    with running(["learner"], preset="", model_dir=DEFAULT_MODEL_DIR) as robot:
        until(lambda: "launch with preset:=resnet50" in robot.graph.log(), "the advice", 20)
