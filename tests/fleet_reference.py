"""docs/fleets.md's rules, told plainly: replay every event that a robot has heard of, in order."""

import itertools
from typing import NamedTuple

import numpy as np

from recall_core.learners.embedding import embed

_clock = itertools.count(1)


class Place(NamedTuple):
    category: int
    taught_as: str
    since: int  # the event that taught the lesson, or brought it back


class Reference:
    def __init__(self):
        self.events, self.rows = {}, {}

    def hear(self, other):
        self.events |= other.events
        self.rows |= other.rows

    def replay(self):
        places, names, spread = {}, {}, set()
        for time, (kind, key, value) in sorted(self.events.items()):
            if kind == "keep":
                places[key] = Place(*value, time)
            elif kind == "remove":
                places.pop(key, None)
            elif kind == "move" and key in places and places[key].since == value.since:
                places[key] = value
            elif kind == "call":
                names[key] = value
            elif kind == "spread":
                (spread.add if value else spread.remove)(key)
        return places, names, spread

    def lessons(self):
        """Each one's category, by its id."""
        places, names, _ = self.replay()
        return {key: names.get(at.category) or at.taught_as for key, at in places.items()}

    def teach(self, key, name, rows):
        self.rows[key] = embed(rows).astype(float)
        self._say("keep", key, (self._category(name), name))
        self._say("spread", key, True)

    def remove(self, keys):
        before = self.replay()[0]
        for key in keys:
            self._say("remove", key)
        self._tidy(before)

    def move(self, key, name, category=None):
        before = self.replay()[0]
        self._say("move", key, Place(category or self._category(name), name, before[key].since))
        self._tidy(before)

    def rename(self, name, new):
        places, names, _ = self.replay()
        own = [key for key, now in self.lessons().items() if now == name]
        target = self._category(new) if self._ids_of(new) else None
        for key in own:
            if names.get(places[key].category):
                self._say("call", places[key].category, new)
        for key in own:
            if not names.get(places[key].category):
                self.move(key, new, target)

    def return_to(self, state):
        (places, names, spread), (old_places, old_names, old_spread) = self.replay(), state
        for key in places.keys() - old_places.keys():
            self._say("remove", key)
        for key, old in old_places.items():
            if key not in places:
                self._say("keep", key, old[:2])
            elif places[key][:2] != old[:2]:
                self._say("move", key, old._replace(since=places[key].since))
        for category, name in names.items():
            if name != old_names.get(category, ""):
                self._say("call", category, old_names.get(category, ""))
        for key in spread - old_spread:
            self._say("spread", key, False)

    def statistics(self, names):
        """The means of `names`, the scatter, and its degrees of freedom."""
        taught = [self.rows[key] for key in self.replay()[2]]
        shifts = [rows - rows.mean(axis=0) for rows in taught]
        freedom, means, lessons = sum(len(rows) - 1 for rows in taught), [], self.lessons()
        for name in names:
            group = [self.rows[key] for key in lessons if lessons[key] == name]
            means.append(np.concatenate(group).mean(axis=0))
            shifts += [np.tile(rows.mean(axis=0) - means[-1], (len(rows), 1)) for rows in group]
            freedom += len(group) - 1
        return np.array(means), np.concatenate(shifts).T @ np.concatenate(shifts), freedom

    def _category(self, name):
        """Where a name has several ids, that of its oldest lesson takes what is new."""
        if not (own := self._ids_of(name)):
            own = [next(_clock)]
            self._say("call", own[0], name)
        return own[0]

    def _ids_of(self, name):
        places, names, _ = self.replay()
        ids = (at.category for _, at in sorted(places.items(), key=self._age))
        return [category for category in ids if names.get(category) == name]

    def _age(self, item):
        return min(time for time, (_, key, _) in self.events.items() if key == item[0])

    def _tidy(self, before):
        used = {at.category for at in self.replay()[0].values()}
        for category in {at.category for at in before.values()} - used:
            self._say("call", category, "")

    def _say(self, kind, key, value=None):
        self.events[next(_clock)] = kind, key, value
