"""A backup brings back what was forgotten, for the whole fleet."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from command_line import run
from made_up import TINY, features, model_of, sequence

from recall_core import UnsupportedError
from recall_core.errors import UnknownCategoryError
from recall_core.model import corrections
from recall_core.model.model import Model
from recall_core.model.store import MODEL_FILE, ModelStore
from recall_core.model.views import Views


def forget(store, *names):
    store.change(lambda model: model.without(names))


def copy_of(store, name):
    return ModelStore(shutil.copytree(store.folder, store.folder.with_name(name)))


def sync(*stores):
    for store in (*stores, *stores):
        store.take([other.model for other in stores])
    [views] = {tuple(sorted(store.model.views.items())) for store in stores}
    return dict(views)


@pytest.fixture
def robot(tmp_path):
    store = ModelStore(tmp_path / "robot", Model.empty("analytic", TINY))
    store.change(lambda model: model.taught(sequence("abc")))
    store.change(lambda model: model.taught(sequence("a", seed=1)))
    store.change(lambda model: corrections.ruled_out(model, Views.of(features("z")), "a"))
    return store


def test_a_merge_names_what_restoring_brings_back_and_all_else_stays(robot):
    backup = robot.model
    forget(robot, "a", "b")
    robot.change(lambda model: model.renamed("c", "see").taught(sequence("d")))
    report = robot.take([backup])
    assert (report.changed, report.restorable) == (False, ("a", "b"))
    assert "can be restored: 'a', 'b'" in str(report)
    assert robot.restore(backup, ["a"], dry_run=True).added == ("a",)
    assert robot.restore(backup, [" a"]).lessons_added == 3
    assert robot.model.views == {"a": 24, "see": 12, "d": 12}
    assert corrections.lessons_of(robot.model, "a") == corrections.lessons_of(backup, "a")
    assert robot.restore(backup, []).added == ("b",)
    assert not robot.restore(backup, []).changed and not robot.take([backup]).restorable


@pytest.mark.parametrize("lose", [lambda robot: forget(robot, *"abc"), ModelStore.erase])
def test_a_whole_backup_gives_the_scores_that_it_had(robot, lose):
    robot.change(lambda model: replace(model, calibration=0.6, threshold=0.7))
    backup, asked = robot.model, np.vstack([features(name, 3, seed=5) for name in "abcyz"])
    lose(robot)
    robot.set_threshold(None)
    robot.restore(backup, [])
    now, then = (
        model.predictor.predict(asked) for model in (ModelStore(robot.folder).model, backup)
    )
    np.testing.assert_allclose([g.score for g in now], [g.score for g in then], atol=1e-3)
    assert robot.model.threshold == 0.7


@pytest.mark.parametrize("erased", [False, True])
def test_it_survives_merges_with_robots_that_heard_of_the_forgetting_or_did_not(robot, erased):
    backup, unaware = robot.model, copy_of(robot, "unaware")
    forget(robot, "a")
    aware, also_restoring = copy_of(robot, "aware"), copy_of(robot, "also")
    aware.change(lambda model: model.taught(sequence("d")))
    if erased:  # so that it knows nothing of the forgetting itself
        robot.erase()
    robot.restore(backup, [])
    assert sync(robot, aware) == {"a": 24, "b": 12, "c": 12, "d": 12}
    also_restoring.restore(backup, ["a"])
    assert sync(robot, aware, unaware, also_restoring)["a"] == 24
    forget(aware, "a")
    assert "a" not in sync(robot, aware, unaware, also_restoring)


def test_undoing_it_takes_nothing_from_the_fleet_that_the_fleet_had(robot):
    backup, other = robot.model, copy_of(robot, "other")
    forget(robot, "a")
    robot.restore(backup, [])
    sync(robot, other)
    robot.undo()
    assert sync(robot, other) == {"b": 12, "c": 12}
    robot.erase()
    robot.restore(backup, ["b"])
    assert not robot.undo().views
    assert sync(robot, other) == {"b": 12, "c": 12}


def test_what_cannot_be_restored_is_refused(robot, tmp_path):
    with pytest.raises(UnknownCategoryError, match="the backup has no category 'x'"):
        robot.restore(robot.model, ["a", "x"])
    quadratic = model_of("ab", method="quadratic")
    with pytest.raises(UnsupportedError, match="copy"):
        ModelStore(tmp_path / "other", quadratic).restore(quadratic, [])


def test_the_command_takes_a_file_or_a_folder(robot, tmp_path):
    backup, model = (
        shutil.copy(robot.folder / MODEL_FILE, tmp_path / "monday"),
        ("--model", robot.folder),
    )
    run("forget", "a", "b", *model)
    assert "can be restored: 'a', 'b'" in run("merge", backup, *model).stdout
    assert json.loads(run("restore", backup, "--dry-run", "--json", *model).stdout)["added"] == [
        "a",
        "b",
    ]
    assert "added: 'b'\n" in run("restore", backup, "b", *model).stdout
    assert "has 2 categories" in run("restore", robot.folder, "--model", tmp_path / "new").stdout
