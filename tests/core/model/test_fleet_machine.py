"""Three robots teach, correct, undo and merge in any order, and end with one model."""

import copy
import itertools
import shutil
import tempfile
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
from fleet_reference import Reference
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from made_up import TINY, features, merged

from recall_core.learners.analytic import unpack
from recall_core.model import corrections
from recall_core.model.model import Model
from recall_core.model.store import HISTORY_LENGTH, ModelStore
from recall_core.model.views import Views

robots, picks = st.integers(0, 2), st.integers(0, 20)
names = st.sampled_from(["cup", "mug", "杯子"])
ANCHOR = "anchor"  # is never touched, as a model's last category takes the covariance with it


def lessons_in(model):
    return {lesson.id: lesson.category for lesson in corrections.lessons_of(model)}


def assert_equal(model, other):
    assert corrections.lessons_of(model) == corrections.lessons_of(other)
    assert list(model.views.items()) == list(other.views.items())
    np.testing.assert_equal(model.learner.tensors(), other.learner.tensors())


class Robot:
    def __init__(self, store, reference):
        self.store, self.reference = store, reference
        self.past = []  # each earlier model, and the reference's state if the change was our own

    def change(self, edit):
        self.past = [*self.past, (self.store.model, self.reference.replay())][-HISTORY_LENGTH:]
        return self.store.change(edit)

    def teach(self, name, seed):
        rows = features(name, 8 + seed % 3, seed)
        model = self.change(lambda model: model.taught({name: Views.of(rows)}))
        self.reference.teach(corrections.lessons_of(model)[-1].id, name, rows)

    def take(self, other):
        before = self.store.model
        if self.store.take([ModelStore(other.store.folder).model]).changed:
            self.past = [*self.past, (before, None)][-HISTORY_LENGTH:]
        self.reference.hear(other.reference)

    def pick(self, number):
        """A lesson's id and category, if there is one."""
        free = [item for item in lessons_in(self.store.model).items() if item[1] != ANCHOR]
        return free[number % len(free)] if free else (None, None)


class Fleet(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root, self.seeds = Path(tempfile.mkdtemp()), itertools.count()
        self.plain = True
        base = Robot(ModelStore(self.root / "base", Model.empty("analytic", TINY)), Reference())
        for name in (ANCHOR, "cup", "cup", "mug"):
            base.teach(name, next(self.seeds))
        self.robots = [self.clone(base) for _ in range(3)]

    @initialize(plain=st.booleans())
    def choose(self, plain):
        """The reference does not know how to undo a merge, or another robot's change."""
        self.plain = plain
        for robot in () if plain else self.robots:
            robot.reference = MagicMock()

    def clone(self, robot):
        folder = shutil.copytree(robot.store.folder, self.root / str(next(self.seeds)))
        clone = Robot(
            ModelStore(folder), copy.deepcopy(robot.reference) if self.plain else MagicMock()
        )
        clone.past = [(model, None) for model, _ in robot.past]
        return clone

    @rule(at=robots, name=names)
    def teach(self, at, name):
        self.robots[at].teach(name, next(self.seeds))

    @rule(at=robots, number=picks, whole=st.booleans())
    def remove_or_forget(self, at, number, whole):
        robot = self.robots[at]
        lesson, name = robot.pick(number)
        if lesson and whole:
            robot.change(lambda model: model.without([name]))
            robot.reference.remove([k for k, n in robot.reference.lessons().items() if n == name])
        elif lesson:
            robot.change(lambda model: corrections.without_lessons(model, [lesson]))
            robot.reference.remove([lesson])

    @rule(at=robots, number=picks, new=names)
    def move(self, at, number, new):
        robot = self.robots[at]
        lesson, name = robot.pick(number)
        if lesson and name != new:
            robot.change(lambda model: corrections.with_lesson_moved(model, lesson, new))
            robot.reference.move(lesson, new)

    @rule(at=robots, number=picks, new=names)
    def rename_or_join(self, at, number, new):
        robot = self.robots[at]
        if (name := robot.pick(number)[1]) not in (None, new):
            edit = corrections.joined if new in robot.store.model.views else Model.renamed
            robot.change(lambda model: edit(model, name, new))
            robot.reference.rename(name, new)

    @rule(at=robots, steps=st.integers(1, 3))
    def undo(self, at, steps):
        robot = self.robots[at]
        undone = robot.past[-steps:]
        if len(undone) == steps and not (self.plain and any(not state for _, state in undone)):
            assert_equal(robot.store.undo(steps), undone[0][0])
            del robot.past[-steps:]
            for _, state in reversed(undone) if self.plain else ():
                robot.reference.return_to(state)

    @rule(at=robots, source=robots)
    def merge(self, at, source):
        self.robots[at].take(self.robots[source])

    @rule(at=robots, source=robots)
    def copy_a_folder(self, at, source):
        self.robots[at] = self.clone(self.robots[source])

    @rule(at=robots)
    def restart(self, at):
        self.robots[at].store = ModelStore(self.robots[at].store.folder)

    @invariant()
    def agrees_with_the_reference(self):
        for robot in self.robots if self.plain else ():
            model = robot.store.model
            assert lessons_in(model) == robot.reference.lessons()
            means, scatter, freedom = robot.reference.statistics(model.views)
            np.testing.assert_allclose(model.learner.means, means, atol=1e-6)
            ours = unpack(model.learner.scatter, TINY.dimension)
            np.testing.assert_allclose(np.tril(ours), np.tril(scatter), atol=1e-4)
            assert model.learner.freedom == freedom

    def teardown(self):
        models = [robot.store.model for robot in self.robots]
        first = merged(*models)
        for one, two, three in itertools.permutations(models):
            assert_equal(merged(one, merged(two, three), two), first)
        for at, source in ((0, 1), (0, 2), (1, 0), (2, 1)):
            self.merge(at, source)
        for robot in self.robots:
            assert_equal(robot.store.model, first)
        self.agrees_with_the_reference()
        shutil.rmtree(self.root)


TestFleet = Fleet.TestCase
TestFleet.settings = settings(max_examples=40, stateful_step_count=30)
