import os
import shutil
from pathlib import Path

import pytest
import safetensors.numpy
from made_up import TINY, features, sequence

from recall_core import BackboneError, BusyError, InvalidInputError, StoreError
from recall_core.errors import InvalidNameError
from recall_core.model import store as model_store
from recall_core.model.model import Model
from recall_core.model.store import MODEL_FILE, ModelStore

FIXTURES = Path(__file__).parents[2] / "fixtures"


def new_store(folder):
    return ModelStore(folder, Model.empty("analytic", TINY))


def teach(store, *names):
    return store.change(lambda model: model.taught(sequence(names)))


@pytest.fixture
def store(tmp_path):
    store = new_store(tmp_path / "model")
    teach(store, "a")
    teach(store, "b")
    return store


@pytest.mark.parametrize(
    "method", ["analytic", "recall", "recall-var", "recall-reg", "recall-var-reg"]
)
def test_format_1_still_opens_and_goes_on_learning(method, tmp_path):
    store = ModelStore(shutil.copytree(FIXTURES / "format-1" / method, tmp_path / "model"))
    queries = safetensors.numpy.load_file(FIXTURES / "format-1" / "queries.safetensors")
    assert store.model.views == {"mug": 12, "Äpfel grün": 12, "杯子": 12, "007": 12}
    for name, rows in queries.items():
        guesses = store.model.predictor.predict(rows)
        assert {(guess.label, guess.known) for guess in guesses} == {(name, True)}
    assert len(teach(store, "x", "y").views) == 6
    assert list(store.undo(2).views) == ["mug", "Äpfel grün"]


def test_undo_brings_back_the_very_same_scores(store):
    before = store.model.predictor.predict(features("a"))
    teach(store, "a", "c")
    assert store.undo().predictor.predict(features("a")) == before


def test_erasing_leaves_no_name_and_no_weight_behind(store):
    teach(store, "a secret")
    store.erase()
    [left] = [path for path in store.folder.rglob("*") if path.is_file() and path.stat().st_size]
    assert b"secret" not in left.read_bytes()
    tensors = safetensors.numpy.load_file(left)
    assert [name for name, tensor in tensors.items() if tensor.any()] == ["power"]  # the backbone's


def test_the_file_is_synced_before_it_is_renamed_and_the_folder_after(store, monkeypatch):
    synced, fsync = [], os.fsync

    def record(descriptor):
        fsync(descriptor)
        synced.append((os.fstat(descriptor).st_ino, ModelStore(store.folder).model.version))

    monkeypatch.setattr(os, "fsync", record)
    teach(store, "c")
    file, folder = (path.stat().st_ino for path in (store.folder / MODEL_FILE, store.folder))
    assert synced[-2:] == [(file, 2), (folder, 3)]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-1],
        lambda content: content[:-9] + bytes([content[-9] ^ 1]) + content[-8:],
        lambda content: content.replace(b'\\"a\\"', b'\\"z\\"'),
    ],
)
def test_damage_is_caught_and_the_way_back_works(store, damage):
    path = store.folder / MODEL_FILE
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(StoreError, match=r"damaged.*last good version is 1: copy"):
        new_store(store.folder)
    shutil.copy(store.folder / "history" / "1.safetensors", path)
    assert list(ModelStore(store.folder).model.views) == ["a"]


def test_a_newer_format_is_refused(store):
    path = store.folder / MODEL_FILE
    path.write_bytes(path.read_bytes().replace(b'"format":"4"', b'"format":"9"'))
    with pytest.raises(StoreError, match=r"format 9.*upgrade"):
        ModelStore(store.folder)


def test_another_backbone_is_refused_by_name(store):
    with pytest.raises(BackboneError, match=r"made with the backbone tiny .* not with resnet50"):
        ModelStore.open(store.folder, "resnet50")


def test_two_writers_lose_nothing(store, monkeypatch):
    monkeypatch.setattr(model_store, "LOCK_WAIT_SECONDS", 0.05)
    other = ModelStore(store.folder)
    with store.reserved(), pytest.raises(BusyError):
        teach(other, "c")
    teach(other, "c")
    assert list(teach(store, "d").views) == ["a", "b", "c", "d"]


def test_only_an_empty_model_changes_its_method(store):
    with pytest.raises(InvalidInputError, match="taught with analytic, not recall"):
        ModelStore.open(store.folder, method="recall")
    store.erase()
    assert ModelStore.open(store.folder, method="recall").model.method == "recall"


def test_merging_a_model_into_itself_makes_no_version(store):
    assert not store.take([ModelStore(store.folder).model]).changed
    assert (store.model.version, store.model.views) == (2, {"a": 12, "b": 12})


@pytest.mark.parametrize("name", ["Äpfel grün", "杯子", "007", "../x", "=1+1", "<b>"])
def test_names_stay_text(store, name):
    teach(store, name)
    assert list(ModelStore(store.folder).model.views) == ["a", "b", name]
    assert [path.name for path in store.folder.parent.iterdir()] == ["model"]


def test_unicode_form_and_outer_spaces_do_not_make_another_name(store):
    teach(store, "Äpfel")
    assert teach(store, " A\u0308pfel ").views["Äpfel"] == 24


@pytest.mark.parametrize("names", [[], [""], ["  "], ["x", " x"], ["a\nb"], ["x" * 201], [7]])
def test_bad_names_are_refused(store, names):
    with pytest.raises(InvalidNameError):
        store.model.teachable(names)
