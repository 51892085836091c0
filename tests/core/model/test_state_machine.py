"""The store and `analytic`, against a reference that simply keeps every view."""

import shutil
import tempfile

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from made_up import TINY, features

from recall_core.errors import InvalidNameError, NothingToUndoError, UnknownCategoryError
from recall_core.learners.embedding import embed
from recall_core.model.model import Model
from recall_core.model.store import HISTORY_LENGTH, ModelStore
from recall_core.model.views import Views

names = st.sampled_from(["a", "杯子", "../x"])
shown = st.dictionaries(names, st.integers(8, 11), min_size=1, max_size=2)


class AnyRunOfChanges(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.store = ModelStore(tempfile.mkdtemp(), Model.empty("analytic", TINY))
        self.store.save()
        self.states, self.version = [{}], 0

    def teardown(self):
        shutil.rmtree(self.store.folder)

    def expect(self, *states):
        self.states, self.version = list(states)[-HISTORY_LENGTH - 1 :], self.version + 1

    def added(self, counts):
        rows = {name: features(name, count, self.version) for name, count in counts.items()}
        now = self.states[-1]
        self.expect(*self.states, now | {n: [*now.get(n, []), *new] for n, new in rows.items()})
        return {name: Views.of(new) for name, new in rows.items()}

    @rule(counts=shown)
    def teach(self, counts):
        self.store.change(lambda model: model.taught(self.added(counts)))

    @rule(counts=shown)
    def merge(self, counts):
        other = Model.empty("analytic", TINY).taught(self.added(counts))
        self.store.take([other])

    @rule(name=names)
    def forget(self, name):
        now = self.states[-1]
        if name in now:
            self.store.change(lambda model: model.without([name]))
            self.expect(*self.states, {key: now[key] for key in now if key != name})
        else:
            with pytest.raises(UnknownCategoryError):
                self.store.change(lambda model: model.without([name]))

    @rule(name=names, new=names)
    def rename(self, name, new):
        now = self.states[-1]
        if name in now and new not in now:
            self.store.change(lambda model: model.renamed(name, new))
            self.expect(*self.states, {new if key == name else key: now[key] for key in now})
        else:
            with pytest.raises(InvalidNameError if name in now else UnknownCategoryError):
                self.store.change(lambda model: model.renamed(name, new))

    @rule(steps=st.integers(1, 2))
    def undo(self, steps):
        if steps < len(self.states):
            self.store.undo(steps)
            self.expect(*self.states[:-steps])
        else:
            with pytest.raises(NothingToUndoError):
                self.store.undo(steps)

    @precondition(lambda self: self.version > 6)
    @rule()
    def erase(self):
        self.store.erase()
        self.expect({})

    @rule()
    def reopen(self):
        self.store = ModelStore(self.store.folder)

    @invariant()
    def agrees(self):
        model, now = self.store.model, self.states[-1]
        assert list(model.views.items()) == [(name, len(rows)) for name, rows in now.items()]
        assert model.version == self.version
        assert len(list(self.store.folder.glob("history/*"))) == len(self.states) - 1
        for mean, rows in zip(model.learner.means, now.values(), strict=True):
            np.testing.assert_allclose(mean, embed(np.array(rows)).mean(axis=0), atol=1e-6)


TestAnyRunOfChanges = AnyRunOfChanges.TestCase
TestAnyRunOfChanges.settings = settings(max_examples=25, stateful_step_count=20)
