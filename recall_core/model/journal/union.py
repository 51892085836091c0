"""Two journals as one: the same whatever the order, and however often."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import replace
from operator import attrgetter
from typing import Any

from recall_core.model.journal.records import Journal, Key, Record


def union(ours: Journal, theirs: Journal) -> Journal:
    lessons = _higher(ours.lessons, theirs.lessons, attrgetter("rank"))
    removed = _higher(ours.removed, theirs.removed)
    for lesson in lessons.keys() & removed.keys():
        # A move is no decision to keep a lesson, so a removal goes over it.
        del (lessons if removed[lesson] > lessons[lesson].decided else removed)[lesson]
    return Journal(
        lessons,
        removed,
        _higher(ours.names, theirs.names),
        _higher(ours.scatters, theirs.scatters, attrgetter("rank")),
        _higher(ours.heard, theirs.heard),
        {**ours.ancestors, **theirs.ancestors},
        author=ours.author,
    )


def with_deferred(journals: Sequence[Journal]) -> list[Journal]:
    """As they enter one merge. A record stays deferred until one of them knows its subject."""
    if not any(journal.deferred for journal in journals):
        return list(journals)
    known = {key for journal in journals for key in journal.stamps}
    return [
        union(each, with_shares(each.deferred, known)) if each.deferred else each
        for each in journals
    ]


def with_shares(journal: Journal, keys: Set[Key]) -> Journal:
    """Those records. A lesson takes the scatters along, which the fleet may have dropped."""
    if any(("lesson", key) in keys for key in journal.lessons):
        keys = {*keys, *(("scatter", writer) for writer in journal.scatters)}
    return journal.only(keys)


def deferring(journal: Journal, records: Journal) -> Journal:
    return replace(journal, deferred=records if records.stamps else None)


def is_same(ours: Journal, theirs: Journal) -> bool:
    return _ranks(ours) == _ranks(theirs)


def _ranks(journal: Journal) -> list[Mapping[str, object]]:
    lessons = {key: lesson.rank for key, lesson in journal.lessons.items()}
    scatters = {writer: part.rank for writer, part in journal.scatters.items()}
    return [lessons, scatters, journal.removed, journal.names, journal.ancestors]


def _higher(
    ours: Mapping[str, Record],
    theirs: Mapping[str, Record],
    rank: Callable[[Record], Any] = lambda record: record,
) -> dict[str, Record]:
    both = {key: max(ours[key], theirs[key], key=rank) for key in ours.keys() & theirs.keys()}
    return {**ours, **theirs, **both}
