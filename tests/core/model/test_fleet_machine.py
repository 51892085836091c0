"""Three robots teach, correct, undo and merge; are copied, restored and renamed; and keep bad time.

Each agrees with the plain rules after every step, and all end with one model.
"""

import inspect
import itertools
import random
import shutil
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pytest
from fleet_reference import Reference
from made_up import TINY, features, merged

from recall_core.learners.analytic import pack
from recall_core.learners.embedding import embed
from recall_core.model import corrections
from recall_core.model.journal import records, transaction
from recall_core.model.merging.sharing import updates_for_each
from recall_core.model.model import Model
from recall_core.model.store import HISTORY_LENGTH, MODEL_FILE, ModelStore
from recall_core.model.views import Views

MINUTE = 60 * 10**6  # in microseconds; one passes with each change
DECADE = 5_259_600 * MINUTE
NAMES = ["cup", "mug", "杯子"]
ARGUMENTS = {
    "at": range(3),
    "source": range(3),
    "name": NAMES,
    "new": NAMES,
    "number": range(6),
    "whole": [False, True],
    "steps": [1, 1, 2, 3],
    "error": [0, 0, DECADE, -DECADE, -MINUTE * 7 // 2],
}
# Mostly changes, merges and undos: the faults lie in long runs of those, which a copy cuts short.
WEIGHTS = {
    "teach": 4,
    "remove_or_forget": 6,
    "move": 3,
    "rename_or_join": 5,
    "undo": 8,
    "merge": 10,
    "merge_both_ways": 3,
    "merge_the_backup": 1,
    "restore_what_was_forgotten": 1,
    "copy_a_folder": 1,
    "back_up": 1,
    "restore_the_backups_file": 1,
    "set_the_clock": 2,
    "restart_under_a_new_host_name": 2,
}


def lessons_in(model):
    return {lesson.id: lesson.category for lesson in corrections.lessons_of(model)}


def assert_equal(model, other, rounding=0.0):
    assert corrections.lessons_of(model) == corrections.lessons_of(other)
    assert list(model.views.items()) == list(other.views.items())
    for name, tensor in model.learner.tensors().items():
        np.testing.assert_allclose(tensor, other.learner.tensors()[name], rtol=0, atol=rounding)


def spread_of(rows):
    shifts = (rows - rows.mean(axis=0)).astype(np.float32)
    return pack(shifts.T @ shifts)


class Step(NamedTuple):
    """One that can be undone."""

    model: Model  # before it, as is the reference
    reference: Reference
    merged: Reference | None = None  # after it, if it was a merge
    contested: tuple = ()
    inherited: bool = False  # from the folder that this one is a copy of


class Robot:
    def __init__(self, folder, reference, past=()):
        self.store = ModelStore(folder, Model.empty("analytic", TINY))
        self.reference, self.past, self.clock_error = reference.copy(), list(past), 0

    def step(self):
        return Step(self.store.model, self.reference.copy())

    def did(self, step):
        self.past = [*self.past, step][-HISTORY_LENGTH:]

    def change(self, edit):
        """Returns the earlier lessons, the oldest first."""
        self.did(step := self.step())
        self.store.change(edit)
        return list(lessons_in(step.model))

    def pick(self, number):
        """A lesson's id and category, if there is one."""
        lessons = list(lessons_in(self.store.model).items())
        return lessons[number % len(lessons)] if lessons else (None, None)

    def copied(self, folder):
        past = [step._replace(inherited=True) for step in self.past]
        return Robot(shutil.copytree(self.store.folder, folder), self.reference, past)


class Fleet:
    def __init__(self, root, time):
        self.root, self.time, self.numbers = root, time, itertools.count()
        self.minutes, self.checked = itertools.count(5 * DECADE, MINUTE), {}
        self.rows, self.category_ids = {}, {}
        self.may_stay = set()  # shares that, by the rules, can outlast their undoing
        self.may_miss = set()  # but never for a lesson that the model holds
        self.may_go = set()  # undone somewhere; that news may come before the lesson's removal
        self.robots = [Robot(self.root / "base", Reference())]
        for name in ("cup", "mug"):
            self.teach(0, name)
        self.backup = self.robots[0].copied(self.new_folder())
        self.robots += [self.backup.copied(self.new_folder()) for _ in range(2)]

    def new_folder(self):
        return self.root / str(next(self.numbers))

    def acting(self, at):
        robot = self.robots[at]
        robot.reference.clock = clock = next(self.minutes) + robot.clock_error
        self.time.time_ns.return_value, self.time.time.return_value = clock * 1000, clock / 10**6
        return robot

    def teach(self, at, name):
        robot, seed = self.acting(at), next(self.numbers)
        rows = features(name, (3, 8, 20)[seed % 3], seed)
        by_age = robot.change(lambda model: model.taught({name: Views.of(rows)}))
        key = corrections.lessons_of(robot.store.model)[-1].id
        robot.reference.teach(key, name, by_age)
        self.rows[key] = embed(rows).astype(float)

    def remove_or_forget(self, at, number, whole):
        robot = self.acting(at)
        lesson, name = robot.pick(number)
        if lesson and whole:
            robot.change(lambda model: model.without([name]))
            own = [key for key, now in robot.reference.lessons().items() if now == name]
            robot.reference.remove(own, forgotten=name)
        elif lesson:
            robot.change(lambda model: corrections.without_lessons(model, [lesson]))
            robot.reference.remove([lesson])

    def move(self, at, number, new):
        robot = self.acting(at)
        lesson, name = robot.pick(number)
        if lesson and name != new:
            by_age = robot.change(lambda model: corrections.with_lesson_moved(model, lesson, new))
            robot.reference.move(lesson, new, by_age)

    def rename_or_join(self, at, number, new):
        robot = self.acting(at)
        if (name := robot.pick(number)[1]) not in (None, new):
            edit = corrections.joined if new in robot.store.model.views else Model.renamed
            robot.reference.rename(name, new, robot.change(lambda model: edit(model, name, new)))

    def undo(self, at, steps):
        robot = self.acting(at)
        if not (undone := robot.past[-steps:]):
            return
        assert_equal(robot.store.undo(len(undone)), undone[0].model)
        del robot.past[-steps:]
        for step in reversed(undone):
            shares = robot.reference.shares()
            if step.merged:
                robot.reference.undo_merge(step.reference, step.merged, step.contested)
            else:
                robot.reference.undo(step.reference)
                self.may_go |= shares - robot.reference.shares()
            if step.contested or robot.reference.deferred:  # a lesson brings all its writer's
                self.may_stay |= shares | robot.reference.shares()
            if step.inherited:  # the folder that taught it may go on, with all that it has
                self.may_stay |= shares

    def merge(self, at, source):
        self.take(self.acting(at), self.robots[source])

    def merge_both_ways(self, at, source):
        self.merge(at, source)
        self.merge(source, at)

    def merge_the_backup(self, at):
        self.take(self.acting(at), self.backup)

    def take(self, robot, other):
        step, report = robot.step(), robot.store.take([ModelStore(other.store.folder).model])
        robot.reference.hear(other.reference)
        if report.changed:
            assert report.conflicts or not robot.store.model.journal.merge.contested
            self.took(robot, step)

    def restore_what_was_forgotten(self, at):
        step = (robot := self.acting(at)).step()
        if robot.store.restore(self.backup.store.model, []).changed:
            robot.reference.restore(self.backup.reference)
            self.took(robot, step)
            self.may_stay |= self.backup.reference.shares()

    def took(self, robot, step):
        """What was in conflict is read from the model. test_fleet.py has each kind."""
        keys = robot.store.model.journal.merge.contested
        contested = tuple((kind, self.category_ids.get(key, key)) for kind, key in keys)
        robot.did(step._replace(merged=robot.reference.copy(), contested=contested))

    def copy_a_folder(self, at, source):
        self.robots[at] = self.robots[source].copied(self.new_folder())

    def back_up(self, at):
        self.backup = self.robots[at].copied(self.new_folder())

    def restore_the_backups_file(self, at):
        folder = self.robots[at].store.folder
        shutil.copy2(self.backup.store.folder / MODEL_FILE, folder)
        self.robots[at] = robot = Robot(folder, self.backup.reference, self.backup.past)
        del robot.past[: len(robot.past) - len(robot.store.history)]

    def set_the_clock(self, at, error):
        self.robots[at].clock_error = error

    def restart_under_a_new_host_name(self, at):
        with patch("socket.gethostname", return_value=f"host-{next(self.numbers)}"):
            self.robots[at].store = ModelStore(self.robots[at].store.folder)

    def agrees_with_the_reference(self):
        for at, robot in enumerate(self.robots):
            if self.checked.get(at) == (state := (robot.store.content, robot.reference.events)):
                continue
            self.checked[at] = state
            model, places = robot.store.model, robot.reference.places()
            assert lessons_in(model) == robot.reference.lessons()
            self.category_ids |= {e.category: places[e.id].category for e in model.journal.in_order}
            if model.views:
                self.check_statistics(model, robot.reference)
            else:  # it has dropped its covariance, and with that its word on what was undone
                self.may_stay |= self.rows.keys()
                self.may_miss |= robot.reference.shares()

    def check_statistics(self, model, reference):
        """Each teach's share is in the covariance once or not at all, and nothing else is."""
        learner, lessons = model.learner, reference.lessons()
        within = learner.scatter.copy()
        for name, mean in zip(model.views, learner.means, strict=True):
            group = [self.rows[key] for key in lessons if lessons[key] == name]
            np.testing.assert_allclose(mean, np.concatenate(group).mean(axis=0), atol=1e-6)
            within -= spread_of(np.concatenate(group)) - sum(map(spread_of, group))
        spreads = np.stack([spread_of(rows) for rows in self.rows.values()], axis=1)
        counts = np.linalg.lstsq(spreads, within, rcond=None)[0]
        present = {key for key, count in zip(self.rows, counts, strict=True) if count > 0.5}
        np.testing.assert_allclose(
            spreads @ [key in present for key in self.rows], within, atol=1e-4
        )
        assert (reference.shares() - self.may_miss | lessons.keys()) - self.may_go <= present
        assert present <= reference.shares() | self.may_stay
        freedom = sum(len(self.rows[key]) - 1 for key in present)
        assert learner.freedom == freedom + len(lessons) - len(model.views)

    def ends_with_one_model(self):
        models = [robot.store.model for robot in self.robots]
        fleet = merged(*models)
        for model, update in zip(models, updates_for_each(models), strict=True):
            assert_equal(merged(model, update) if update else model, fleet, rounding=1e-5)
        if all(merged(a, b).views and not a.journal.deferred for a in models for b in models):
            for one, two, three in itertools.permutations(models):
                assert_equal(merged(one, merged(two, three), two), fleet, rounding=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_a_fleet_keeps_the_rules(seed, tmp_path, monkeypatch):
    dice = random.Random(seed)
    monkeypatch.setattr(records.secrets, "randbits", random.Random(seed).getrandbits)
    with patch.object(transaction, "time") as time:
        fleet = Fleet(tmp_path, time)
        for name in dice.choices(list(WEIGHTS), list(WEIGHTS.values()), k=80):
            step = getattr(fleet, name)
            arguments = [dice.choice(ARGUMENTS[key]) for key in inspect.signature(step).parameters]
            print(name, *arguments)  # shown if it fails
            step(*arguments)
            fleet.agrees_with_the_reference()
    fleet.ends_with_one_model()
