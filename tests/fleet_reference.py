"""docs/fleets.md's rules, told plainly: of all that a robot has heard on a matter, the last holds.

A thing is a lesson, a category's name, or one teach's share of the covariance. Nothing here knows
of writers, ranks or files, and nothing is ever thrown away.
"""

import itertools
from dataclasses import dataclass, replace
from typing import NamedTuple

_serials = itertools.count(1)


class Event(NamedTuple):
    era: int
    clock: int
    serial: int
    thing: tuple  # a kind and an id
    about: object  # None, or the event that a move, an erasure or its undoing belongs to
    value: object


class Place(NamedTuple):
    category: int
    taught_as: str


def last(events, thing, about=None):
    return max((e for e in events if e.thing == thing and e.about == about), default=None)


@dataclass
class Reference:
    events: frozenset = frozenset()
    deferred: frozenset = frozenset()
    clock: int = 0

    def things(self, kind=None):
        return sorted({e.thing for e in self.events if kind in (None, e.thing[0])})

    def state(self, thing):
        """A lesson's place, a name's text, or whether a share counts. None for what is gone."""
        event = self._latest(thing)
        return event and event.value

    def places(self):
        return {thing[1]: at for thing in self.things("lesson") if (at := self.state(thing))}

    def lessons(self):
        """Each one's category, by its id."""
        return {key: self._text(at.category) or at.taught_as for key, at in self.places().items()}

    def shares(self):
        return {thing[1] for thing in self.things("share") if self.state(thing)}

    def teach(self, key, name, by_age):
        self._decide(("lesson", key), Place(self._category(name, by_age), name))
        self._decide(("share", key), True)

    def remove(self, keys, forgotten=None):
        before = self.places()
        for key in keys:
            self._decide(("lesson", key), None)
        for thing in self.things("name"):
            if forgotten and self.state(thing) == forgotten:
                self._amend(thing, None)
        self._tidy(before)

    def move(self, key, name, by_age, category=None):
        before = self.places()
        self._amend(("lesson", key), Place(category or self._category(name, by_age), name))
        self._tidy(before)

    def rename(self, name, new, by_age):
        places, lessons = self.places(), self.lessons()
        own = [key for key in by_age if lessons[key] == name]
        named = dict.fromkeys(
            places[key].category for key in own if self._text(places[key].category)
        )
        target = next(iter([*self._ids_of(new, by_age), *named]), None)
        for category in named:
            self._decide(("name", category), new)
        for key in own:
            if places[key].category not in named:
                self.move(key, new, by_age, target := target or self._category(new, by_age))

    def hear(self, other):
        known = {*self.things(), *other.things()}
        due = {event for event in self.deferred | other.deferred if event.thing in known}
        self.events, self.deferred = self.events | other.events | due, self.deferred - due

    def restore(self, backup):
        """Its lessons that are missing here, under their names there unless we know newer ones."""
        missing = {key: at for key, at in backup.places().items() if key not in self.places()}
        names = {("name", at.category) for at in missing.values() if backup._text(at.category)}
        unknown = names - {*self.things()}
        self.events |= {event for event in backup.events if event.thing in unknown}
        for key, at in missing.items():
            place, thing = Place(at.category, backup.lessons()[key]), ("lesson", key)
            self._decide(thing, place, last(backup.events, thing))
        self.undo(backup, [thing for thing in names if not self.state(thing)])

    def undo(self, before, things=None):
        """Say anew what was so before."""
        for thing in self.things() if things is None else things:
            now, then = self.state(thing), before.state(thing)
            is_same_decision = last(self.events, thing) == last(before.events, thing)
            if now == then:
                continue
            if thing[0] == "lesson":
                (self._amend if now and then else self._decide)(thing, then)
            elif is_same_decision or (thing[0] == "name" and not then):
                self._amend(thing, then)
            else:
                self._decide(thing, then)

    def undo_merge(self, before, merged, contested):
        """Our side of each conflict is said anew. All that we said since the merge stays said."""
        contested = [
            thing
            for thing in {*contested} & {*before.things()}
            if thing[0] == "lesson"
            or before.state(thing)
            or last(self.events, thing) == last(before.events, thing)
        ]
        self.undo(before, contested)
        ours = {t for t in self.things() if self._latest(t) != merged._latest(t)} | set(contested)
        unseen = {thing for thing in ours if self.state(thing) == before.state(thing)}
        self.deferred |= before.deferred | {e for e in self.events if e.thing in ours - unseen}
        self.events = before.events | {e for e in self.events if e.thing in unseen}

    def copy(self):
        return replace(self)

    def _latest(self, thing):
        decision = last(self.events, thing)
        return decision and (last(self.events, thing, decision.serial) or decision)

    def _text(self, category):
        return self.state(("name", category))

    def _category(self, name, by_age):
        """Where a name has several ids, that of its oldest lesson takes what is new."""
        if not (own := self._ids_of(name, by_age)):
            own = [next(_serials)]
            self._decide(("name", own[0]), name)
        return own[0]

    def _ids_of(self, name, by_age):
        places = self.places()
        ids = (places[key].category for key in by_age)
        return [category for category in ids if self._text(category) == name]

    def _tidy(self, before):
        """A name that was never changed goes with its last lesson."""
        used = {at.category for at in self.places().values()}
        for thing in {("name", at.category) for at in before.values() if at.category not in used}:
            names = [e for e in self.events if e.thing == thing and e.about is None]
            if self.state(thing) and len(names) == 1:
                self._amend(thing, None)

    def _decide(self, thing, value, *replaced):
        known = last(self.events, thing), last(self.deferred, thing)
        self._say(thing, None, value, [*known, *replaced])

    def _amend(self, thing, value):
        """It holds only as long as the decision that it belongs to."""
        decision = last(self.events, thing)
        self._say(
            thing, decision.serial, value, [decision, last(self.events, thing, decision.serial)]
        )

    def _say(self, thing, about, value, replaced):
        era = max((old.era + (old.clock > self.clock) for old in replaced if old), default=0)
        self.events |= {Event(era, self.clock, next(_serials), thing, about, value)}
