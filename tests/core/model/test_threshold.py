"""The threshold as a part of the model."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from command_line import rows, run
from made_up import model_of
from PIL import Image
from tiny_networks import exported_squares

from recall_core import InvalidInputError, Recognizer
from recall_core.model.formats.transfer import from_bytes, to_bytes
from recall_core.model.store import MODEL_FILE, ModelStore, read_model

FIXTURES = Path(__file__).parents[2] / "fixtures"
RED = np.full((64, 64, 3), (220, 30, 30), np.uint8)


@pytest.fixture
def store(tmp_path):
    return ModelStore(tmp_path / "model", model_of("ab"))


def test_python_and_the_commands_use_the_saved_one_unless_given_another(tmp_path, exported):
    recognizer, model = (
        Recognizer.open(tmp_path / "m", backbone=exported),
        ("--model", tmp_path / "m"),
    )
    recognizer.teach({"mug": [RED]})
    (photos := tmp_path / "photos" / "mug").mkdir(parents=True)
    Image.fromarray(RED + 9).save(photos / "0.png")

    def known():
        [row] = rows(run("classify", photos, "--json", *model))
        return row["known"], recognizer.classify([RED + 9])[0].known

    assert known() == (True, True) and "0.5, the default" in run("threshold", *model).stdout
    run("threshold", 1, *model)
    assert known() == (False, False) and recognizer.threshold == 1
    assert json.loads(run("evaluate", photos.parent, "--json", *model).stdout)["threshold"] == 1
    assert recognizer.classify([RED + 9], threshold=0)[0].known
    assert rows(run("classify", photos, "--json", "--threshold", 0, *model))[0]["known"]
    recognizer.set_threshold(0)
    assert "threshold 0\n" in run("list", *model).stdout
    assert "the default" in run("threshold", "--reset", *model).stdout


def test_it_has_versions_and_undo_and_is_in_a_backup(store):
    versions = [store.set_threshold(value).version for value in (0.7, 0.7, np.float32(0), None)]
    assert versions == [1, 1, 2, 3]
    assert [store.undo().threshold for _ in range(2)] == [0, 0.7]
    backup = read_model(store.folder / MODEL_FILE)
    assert from_bytes(to_bytes(backup.predictor)).threshold() == 0.7
    assert store.erase().threshold == 0.7


@pytest.mark.parametrize("bad", [-0.1, 70, float("nan"), "0.7"])
def test_a_bad_one_is_refused(store, bad):
    with pytest.raises(InvalidInputError, match="from 0 to 1"):
        store.set_threshold(bad)


def test_a_merge_leaves_it_and_a_replacement_brings_its_own(store):
    store.set_threshold(0.7)
    strict = model_of("c").with_threshold(0.9)
    store.take([strict])
    store.take([model_of("d")], instead=True)
    assert store.model.threshold == 0.7
    store.take([strict], instead=True)
    assert (store.model.threshold, store.undo().threshold) == (0.9, 0.7)


def test_it_does_not_tie_an_untaught_model_to_its_backbone(tmp_path, exported):
    Recognizer.open(tmp_path / "m", backbone=exported).set_threshold(0.7)
    other = exported_squares(tmp_path / "other", 64)
    assert Recognizer.open(tmp_path / "m", backbone=other).threshold == 0.7


@pytest.mark.parametrize("first", [ModelStore.save, lambda store: None])
def test_the_file_of_0_2_0_is_taken_over_and_holds_for_the_whole_history(tmp_path, first):
    folder = shutil.copytree(FIXTURES / "format-3/analytic", tmp_path / "model")
    (folder / "threshold.txt").write_text("0.7\n")
    store = ModelStore(folder)
    assert store.model.threshold == 0.7 and (folder / "threshold.txt").exists()
    first(store)
    assert read_model(folder / MODEL_FILE).threshold == (0.7 if first is ModelStore.save else None)
    store.set_threshold(None)
    assert not (folder / "threshold.txt").exists() and ModelStore(folder).model.threshold is None
    assert [ModelStore(folder).undo().threshold for _ in range(3)] == [0.7] * 3


def test_such_a_file_without_a_number_is_passed_over(store, caplog):
    store.save()
    (store.folder / "threshold.txt").write_text("high")
    assert ModelStore(store.folder).model.threshold is None and "is passed over" in caplog.text
