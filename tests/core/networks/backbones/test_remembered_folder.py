"""A model opens again on the backbone that it was made on."""

import shutil

import pytest
from tiny_networks import exported_squares

from recall_core import BackboneError, Recognizer
from recall_core.cli.main import app


@pytest.fixture
def model(tmp_path, exported, photos, monkeypatch):
    with monkeypatch.context() as patch:
        patch.chdir(exported.parent)
        Recognizer.open("model", backbone=exported.name).teach({"book": photos["book"].taught})
    return tmp_path / "model"


def label(model, photos, **options):
    return Recognizer.open(model, **options).classify(photos["book"].asked)[0].label


def test_from_any_directory_and_after_a_merge(model, photos, tmp_path):
    assert label(model, photos) == "book"
    app(["merge", str(model), "--model", str(tmp_path / "fleet")], standalone_mode=False)
    assert label(tmp_path / "fleet", photos) == "book"


def test_a_moved_folder_is_named_and_its_new_place_remembered(model, exported, photos, tmp_path):
    moved = shutil.move(exported, tmp_path / "moved")
    with pytest.raises(BackboneError, match=f"no longer in {exported}"):
        label(model, photos)
    exported_squares(exported, 64)
    with pytest.raises(BackboneError, match=f"no longer in {exported}"):
        label(model, photos)
    Recognizer.open(model, backbone=moved).rename("book", "novel")
    Recognizer.open(model).undo()
    assert label(model, photos) == "book"
