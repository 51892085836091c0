"""Merging copies that have parted, and what is said of it."""

import shutil
import socket
import time

import numpy as np
import pytest
from made_up import TINY, features, sequence

from recall_core import BackboneError
from recall_core.model import corrections
from recall_core.model.model import Model
from recall_core.model.store import MODEL_FILE, ModelStore
from recall_core.model.views import Views
from recall_core.networks.backbones.record import BackboneId


def new(folder):
    return ModelStore(folder, Model.empty("analytic", TINY))


def teach(store, *names, seed=0):
    return store.change(lambda model: model.taught(sequence(names, seed=seed)))


def forget(store, name):
    store.change(lambda model: model.without([name]))


def rename(store, name, new_name):
    store.change(lambda model: model.renamed(name, new_name))


def take(store, *others, **how):
    return store.take([ModelStore(other.folder).model for other in others], **how)


@pytest.fixture
def copies(tmp_path):
    teach(base := new(tmp_path / "base"), "cup", "car", "cow")
    return [ModelStore(shutil.copytree(base.folder, tmp_path / name)) for name in "ab"]


def test_forgetting_and_renaming_travel_and_no_view_counts_twice(copies, tmp_path):
    (a, b), fleet = copies, new(tmp_path / "fleet")
    covariance = a.model.learner.scatter
    forget(a, "cow")
    rename(b, "cup", "mug")
    first, second = take(fleet, a, b), take(fleet, b, a)
    assert ModelStore(fleet.folder).model.views == {"mug": 12, "car": 12}
    assert np.array_equal(fleet.model.learner.scatter, covariance)
    assert (first.added, first.conflicts, first.warnings) == (("mug", "car"), (), ())
    assert (second.changed, fleet.model.version) == (False, 1)
    assert take(a, fleet).renamed == (("cup", "mug"),)
    cow = rb"\"cow\""  # with its quotes, as a random id may hold those letters
    assert cow in (b.folder / MODEL_FILE).read_bytes()
    assert take(b, fleet).forgotten == ("cow",)
    assert cow not in (b.folder / MODEL_FILE).read_bytes()


def test_a_lesson_follows_a_rename_that_its_robot_had_not_heard_of(copies):
    a, b = copies
    teach(a, "cup", seed=1)
    rename(b, "cup", "mug")
    assert not take(b, a).conflicts
    assert b.model.views["mug"] == 24 and "cup" not in b.model.views


def test_a_dry_run_says_the_same_and_writes_nothing(copies, tmp_path):
    a, b = copies
    forget(a, "cow")
    rename(b, "cow", "bull")
    assert take(new(tmp_path / "absent"), a, dry_run=True).added == ("cup", "car")
    assert not (tmp_path / "absent").exists()
    content = (b.folder / MODEL_FILE).read_bytes()
    foreseen = take(b, a, dry_run=True)
    assert (b.folder / MODEL_FILE).read_bytes() == content
    assert take(b, a) == foreseen


def move_cow(store, name):
    [lesson] = corrections.lessons_of(store.model, "cow")
    store.change(lambda model: corrections.with_lesson_moved(model, lesson.id, name))


@pytest.mark.parametrize(
    ("ours", "theirs", "said", "left"),
    [
        (lambda s: rename(s, "cow", "bull"), lambda s: forget(s, "cow"), "it is forgotten", {}),
        (
            lambda s: rename(s, "cow", "bull"),
            lambda s: rename(s, "cow", "ox"),
            "'ox', holds",
            {"ox": 12},
        ),
        (lambda s: move_cow(s, "bull"), lambda s: forget(s, "cow"), "it is removed", {}),
        (lambda s: move_cow(s, "bull"), lambda s: move_cow(s, "ox"), "it is in 'ox'", {"ox": 12}),
        (
            lambda s: teach(s, "cow", seed=1),
            lambda s: forget(s, "cow"),
            "1 new lesson",
            {"cow": 12},
        ),
    ],
)
def test_a_conflict_is_named_and_an_undo_settles_it_our_way_for_all(
    copies, ours, theirs, said, left
):
    a, b = copies
    ours(a)
    theirs(b)
    before = a.model.views
    assert said in take(b, a, dry_run=True).conflicts[0]
    [conflict] = take(a, b).conflicts
    assert said in conflict
    assert a.model.views == {"cup": 12, "car": 12, **left}
    assert a.undo().views == before
    take(a, b)
    take(b, a)
    assert a.model.views == b.model.views == before


def test_undoing_a_merge_takes_nothing_from_the_fleet(copies):
    a, b = copies
    teach(a, "pen")
    forget(a, "cow")
    take(b, a)
    assert list(b.undo().views) == ["cup", "car", "cow"]
    assert not take(a, b).lessons_removed
    take(b, a)
    assert list(a.model.views) == list(b.model.views) == ["cup", "car", "pen"]


def test_an_undo_travels_even_from_behind_a_merge(copies):
    a, b = copies
    covariance = a.model.learner.scatter
    forget(a, "cow")
    teach(a, "pen")
    take(b, a)
    rename(b, "car", "van")
    take(a, b)
    a.undo(3)
    take(b, a)
    assert list(b.model.views) == ["cup", "van", "cow"]
    assert np.array_equal(b.model.learner.scatter, covariance)


def test_an_undone_teach_stays_undone_under_a_new_host_name(copies, monkeypatch):
    a, b = copies
    teach(b, "hat")
    take(a, b)
    teach(a, "pen")
    take(b, a)
    a.undo()
    monkeypatch.setattr(socket, "gethostname", lambda: "another")
    (a := ModelStore(a.folder)).undo()
    take(a, b)
    assert list(a.model.views) == ["cup", "car", "cow", "hat"]
    assert a.model.learner.freedom == 4 * 11


def remove_first_cup(store):
    first = corrections.lessons_of(store.model)[0]
    store.change(lambda model: corrections.without_lessons(model, [first.id]))


@pytest.mark.parametrize("undone", [False, True])
def test_a_rename_outlasts_the_removal_of_the_first_lesson_elsewhere(copies, undone):
    a, b = copies
    teach(a, "cup", seed=1)
    rename(a, "cup", "mug")
    remove_first_cup(b)
    if undone:
        b.undo()
    take(a, b)
    take(b, a)
    assert a.model.views == b.model.views == {"mug": 12 + 12 * undone, "car": 12, "cow": 12}


def test_a_rename_outlasts_the_removal_of_all_lessons_that_its_robot_knew(copies):
    a, b = copies
    teach(a, "cup", seed=1)
    rename(b, "cup", "mug")
    remove_first_cup(b)
    take(a, b)
    assert a.model.views == {"mug": 12, "car": 12, "cow": 12}
    forget(a, "mug")
    assert b"mug\\" not in a.content


@pytest.mark.parametrize("years", [10, -10])
@pytest.mark.parametrize("name", ["ox", "car"])
def test_once_a_wrong_clock_is_set_right_the_later_change_holds(copies, monkeypatch, years, name):
    (a, b), right = copies, time.time_ns
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: right() + years * 365 * 86400 * 10**9)
        rename(a, "cow", "ox")
    take(b, a)
    for earlier, later in ((a, b), (b, a)):
        rename(earlier, name, "draft")
        rename(earlier, "draft", "earlier")
        rename(later, name, name := f"{name}!")
        take(a, b)
        take(b, a)
        assert name in a.model.views.keys() & b.model.views.keys()


@pytest.mark.parametrize("heard_between", [False, True])
def test_undoing_a_merge_and_what_followed_it_costs_the_fleet_nothing(copies, heard_between):
    a, b = copies
    teach(b, "pen")
    rename(b, "cup", "mug")
    whole, before = b.model, a.model
    take(a, b)
    a.change(lambda model: model.without(model.views))
    if heard_between:
        take(b, a)
    assert a.undo(2).views == before.views
    assert np.array_equal(a.model.learner.scatter, before.learner.scatter)
    take(b, a)
    take(a, b)
    for model in (a.model, b.model):
        assert (model.views, model.learner.freedom) == (whole.views, whole.learner.freedom)
        np.testing.assert_allclose(model.learner.scatter, whole.learner.scatter, atol=1e-6)


def test_a_strangers_model_that_was_merged_tidied_and_undone_reaches_nobody(copies, tmp_path):
    (a, b), stranger = copies, new(tmp_path / "stranger")
    teach(stranger, "pen")
    take(a, stranger)
    forget(a, "pen")
    a.undo(2)
    teach(b, "hat")
    take(a, b)
    take(b, a)
    assert list(a.model.views) == list(b.model.views) == ["cup", "car", "cow", "hat"]


def test_an_undo_brings_the_covariance_back_though_its_writer_has_taught_on(copies):
    a, b = copies
    teach(b, "pen")
    take(a, b)
    a.change(lambda model: model.without(model.views))
    take(b, a)
    teach(b, "hat")
    a.undo()
    take(a, b)
    assert a.model.learner.freedom == 5 * 11


@pytest.mark.parametrize("how", ["forgotten", "undone"])
def test_lessons_that_an_undone_merge_saves_keep_their_covariance(copies, how):
    a, b = copies
    if how == "forgotten":
        a.change(lambda model: model.without(model.views))
    else:
        a.undo()
    rename(b, "cow", "bull")
    assert take(b, a).conflicts and not b.model.views
    b.undo()
    take(a, b)
    take(b, a)
    assert a.model.views == b.model.views == {"bull": 12}
    assert a.model.learner.freedom == b.model.learner.freedom == 3 * 11


def test_a_fleet_that_forgets_its_last_category_keeps_no_covariance(copies):
    a, b = copies
    a.change(lambda model: model.without(model.views))
    assert not take(a, b).changed
    take(b, a)
    assert b"scatter" not in a.content + b.content


def test_undoing_a_merge_takes_no_side_where_only_others_disagree(copies, tmp_path):
    (a, b), c = copies, ModelStore(shutil.copytree(copies[0].folder, tmp_path / "c"))
    rename(a, "cow", "bull")
    rename(b, "cow", "ox")
    assert take(c, a, b).conflicts
    c.undo()
    take(b, c)
    assert "ox" in b.model.views


def test_forgetting_all_stays_on_that_robot(copies):
    a, b = copies
    teach(a, "pen")
    take(b, a)
    a.erase()
    assert not take(b, a).changed
    teach(a, "hat")
    take(a, b)
    assert len(a.model.views) == 5
    assert a.model.learner.freedom == 5 * 11


@pytest.mark.parametrize("how", ["folder", "file"])
def test_a_restored_backup_is_a_new_writer(copies, tmp_path, how):
    a, b = copies
    teach(a, "pen")
    backup = shutil.copytree(a.folder, tmp_path / "backup")
    teach(a, "hat")
    take(b, a)
    if how == "folder":
        shutil.copytree(backup, a.folder, dirs_exist_ok=True)
    else:
        shutil.copy2(backup / MODEL_FILE, a.folder)
    teach(a, "key")
    take(b, a)
    assert b.model.learner.freedom == 6 * 11


def test_a_folder_keeps_its_writer_when_it_is_reopened_or_moved(tmp_path):
    teach(new(tmp_path / "a"), "cup")
    teach(ModelStore(tmp_path / "a"), "car")
    model = teach(ModelStore((tmp_path / "a").rename(tmp_path / "b")), "cow")
    assert len(model.journal.scatters) == 1


def test_replacing_is_undone_and_loses_no_view_at_the_next_merge(copies, tmp_path):
    a, b = copies
    teach(a, "pen")
    take(b, a)
    teach(a, "hat")
    take(fleet := new(tmp_path / "fleet"), a)
    assert take(a, b, instead=True).forgotten == ("hat",)
    teach(a, "key")
    take(fleet, a)
    assert fleet.model.learner.freedom == 6 * 11
    assert list(a.undo(2).views) == ["cup", "car", "cow", "pen", "hat"]
    with pytest.raises(BackboneError):
        a.take([Model.empty("analytic", BackboneId("other", "1" * 64, 48))], instead=True)


def test_two_of_one_name_become_one_with_a_warning_if_they_look_different(tmp_path):
    a, b = new(tmp_path / "a"), new(tmp_path / "b")
    teach(a, "cup", "bat", "Pen")
    teach(b, "cup", "pen", seed=1)
    b.change(lambda model: model.taught({"bat": Views.of(features("an animal"))}))
    unlike, spelled = take(a, b).warnings
    assert "'bat' became one" in unlike and corrections.lessons_of(b.model)[-1].id in unlike
    assert "'Pen' and 'pen'" in spelled
    assert a.model.views == {"cup": 24, "bat": 24, "Pen": 12, "pen": 12}
    teach(b, "bat")
    assert not take(a, b).warnings
