"""Files that are put in place from outside, and whose history a folder then holds."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from made_up import TINY, model_of, sequence
from tiny_networks import exported_squares

from recall_core import BackboneError, Recognizer
from recall_core.errors import NothingToUndoError
from recall_core.model.formats.model_file import encode
from recall_core.model.model import Model
from recall_core.model.store import MODEL_FILE, ModelStore

FIXTURES = Path(__file__).parents[2] / "fixtures"
RED, BLUE = (np.full((64, 64, 3), colour, np.uint8) for colour in [(220, 30, 30), (30, 40, 220)])


def teach(store, *names):
    for name in names:
        store.change(lambda model, name=name: model.taught(sequence([name])))
    return store


@pytest.fixture
def forked(tmp_path):
    a = teach(ModelStore(tmp_path / "a", Model.empty("analytic", TINY)), "s")
    b = ModelStore(shutil.copytree(a.folder, tmp_path / "b"))
    return teach(a, "a1", "a2", "a3"), teach(b, "b1", "b2", "b3")


@pytest.mark.parametrize("running", [False, True])
def test_another_robots_file_is_not_undone_into_this_folders_history(forked, running):
    a, b = forked
    shutil.copy(b.folder / MODEL_FILE, a.folder)
    a = a if running else ModelStore(a.folder)
    with pytest.raises(NothingToUndoError):
        a.undo()
    assert teach(a, "new").history == [4]
    a.undo()
    b.take([a.model])
    assert list(b.model.views) == ["s", "b1", "b2", "b3"]


def test_a_folders_own_backup_keeps_the_history_that_is_left_of_it(forked):
    a, _ = forked
    backup = a.content
    teach(a, "a4", "a5")
    (a.folder / MODEL_FILE).write_bytes(backup)
    assert ModelStore(a.folder).history == [1, 2, 3]
    assert list(a.undo(3).views) == ["s"]


@pytest.mark.parametrize("method", ["analytic", "quadratic"])
def test_the_history_of_0_2_0_holds_only_for_its_own_file(method, tmp_path):
    """That release wrote these: a and b shared a lesson, and then each learned three."""
    folder = shutil.copytree(FIXTURES / "forked" / method / "a", tmp_path / "a")
    own = ModelStore(shutil.copytree(folder, tmp_path / "own"))
    assert list(own.undo().views) == ["s", "a1", "a2"]
    assert not ModelStore(own.folder).undo(3).views
    shutil.copy(FIXTURES / "forked" / method / "b.safetensors", folder / MODEL_FILE)
    with pytest.raises(NothingToUndoError):
        ModelStore(folder).undo()


@pytest.mark.parametrize(("writer", "history"), [("pbsmmgdtlphj", [4, 5]), ("akdnzztrjvwh", [])])
def test_a_merge_of_0_2_0_has_no_history_in_the_folder_that_it_took_from(writer, history, tmp_path):
    folder = shutil.copytree(FIXTURES / "format-3/analytic", tmp_path / "model")
    (folder / ".writer").write_text(f"{writer} place\n")
    assert ModelStore(folder).history == history


def test_an_open_recognizer_follows_its_file(tmp_path, exported, caplog):
    recognizer, path = (
        Recognizer.open(tmp_path / "m", backbone=exported),
        tmp_path / "m" / MODEL_FILE,
    )
    recognizer.teach({"mug": [RED]})
    backup = path.read_bytes()
    recognizer.teach({"tray": [BLUE]})
    path.write_bytes(backup[:100])  # a copy is under way
    assert recognizer.categories == ["mug", "tray"]
    path.write_bytes(backup)
    assert recognizer.classify([BLUE])[0].label == "mug"
    assert "has changed from outside, and is loaded: version 1" in caplog.text

    Recognizer.open(tmp_path / "other", backbone=exported_squares(tmp_path / "larger", 64))
    shutil.copy(tmp_path / "other" / MODEL_FILE, path)
    assert recognizer.categories == ["mug"] and "made with the backbone" in caplog.text
    with pytest.raises(BackboneError):
        recognizer.forget("mug")


def test_a_file_that_cannot_be_loaded_is_a_problem_until_it_is_gone(forked):
    a, _ = forked
    (a.folder / MODEL_FILE).write_bytes(b"cut off")
    a.refresh()
    assert "is damaged" in a.problem and len(a.model.views) == 4
    (a.folder / MODEL_FILE).write_bytes(encode(model_of("x"), []))
    a.refresh()
    assert (a.problem, list(a.model.views), a.history) == ("", ["x"], [])
