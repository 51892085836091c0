"""One change to a journal, by its author."""

import time
from collections.abc import Iterable
from dataclasses import replace

from recall_core.arrays import Floats
from recall_core.model.journal.records import Entry, Journal, Name, Stamp, WriterScatter, new_id


class Transaction:
    def __init__(self, journal: Journal, after: int = 0) -> None:
        """Its stamps come after all in `journal`, and `after` that time too."""
        self._journal, self._writer = journal, journal.author.writer
        self._lessons, self._removed = dict(journal.lessons), dict(journal.removed)
        self._names, self._scatters = dict(journal.names), dict(journal.scatters)
        self._heard = dict(journal.heard)
        self._time = max(time.time_ns() // 1000, after, *journal.heard.values())
        # Where a name has several ids, that of its oldest lesson takes what is new.
        in_use = (lesson.category for lesson in reversed(journal.in_order))
        self._ids = {journal.text_of(category): category for category in in_use} | {"": ""}

    def add(self, name: str, views: int, rows: int, mean: Floats, not_this: bool = False) -> None:
        category, stamp = self._id_of(name), self._stamp()
        where = stamp, stamp, category, name, not_this, stamp.time
        lesson = Entry(
            new_id(), *where, int(time.time()), self._journal.author.robot, views, rows, mean
        )
        self._lessons[lesson.id] = lesson

    def add_scatter(self, scatter: Floats, freedom: int) -> None:
        own = self._scatters.get(self._writer) or WriterScatter(0, self._stamp())
        total = scatter if own.scatter is None else own.scatter + scatter
        self._scatters[self._writer] = WriterScatter(
            own.teaches + 1, self._stamp(), own.freedom + freedom, total
        )

    def remove(self, lessons: Iterable[str]) -> None:
        for lesson in lessons:
            self._lessons.pop(lesson, None)
            self._removed[lesson] = self._stamp()

    def move(self, lesson: Entry, name: str) -> None:
        self.place(replace(lesson, category=self._id_of(name), taught_as=name))

    def place(self, lesson: Entry) -> None:
        decided = self._lessons[lesson.id].decided
        self._lessons[lesson.id] = replace(lesson, decided=decided, placed=self._stamp())

    def restore(self, lesson: Entry) -> None:
        stamp = self._stamp()
        self._removed.pop(lesson.id, None)
        self._lessons[lesson.id] = replace(lesson, decided=stamp, placed=stamp)

    def rename(self, name: str, new_name: str) -> None:
        """The name goes to the categories' ids, so lessons taught elsewhere meanwhile follow."""
        own = [each for each in self._journal.in_order if self._journal.name_of(each) == name]
        named = dict.fromkeys(each.category for each in own if self._journal.text_of(each.category))
        for category in named:
            self.set_name(category, new_name)
            self._ids.setdefault(new_name, category)
        for lesson in own:
            if lesson.category not in named:
                self.move(lesson, new_name)

    def set_name(self, category: str, text: str) -> None:
        self._names[category] = Name(self._stamp(), text)

    def set_scatter(self, writer: str, like: WriterScatter | None, teaches: int) -> None:
        content = (like.freedom, like.scatter) if like else (0, None)
        self._scatters[writer] = WriterScatter(teaches, self._stamp(), *content)

    def pruned(self) -> Journal:
        """Without the names that this change left unused, and without a scatter of no lesson."""
        before, now = (
            {lesson.category for lesson in lessons.values()}
            for lessons in (self._journal.lessons, self._lessons)
        )
        for category in sorted(before - now - {""}):
            self.set_name(category, "")
        if all(lesson.not_this for lesson in self._lessons.values()):
            for writer, part in list(self._scatters.items()):
                if part.scatter is not None:
                    self.set_scatter(writer, None, part.teaches)
        return self.done()

    def done(self) -> Journal:
        records = self._lessons, self._removed, self._names, self._scatters, self._heard
        return Journal(*records, self._journal.ancestors, author=self._journal.author)

    def _id_of(self, name: str) -> str:
        if name not in self._ids:
            self._ids[name] = new_id()
            self.set_name(self._ids[name], name)
        return self._ids[name]

    def _stamp(self) -> Stamp:
        self._time += 1
        self._heard[self._writer] = self._time
        return Stamp(self._time, self._writer)
