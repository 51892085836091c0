"""An undo is a change like any other, or the next merge would bring the old one back."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from recall_core.model.journal.records import Journal, Key, Merge, WriterScatter
from recall_core.model.journal.scatter import compact
from recall_core.model.journal.transaction import Transaction
from recall_core.model.journal.union import deferring, union, with_shares


def undone(now: Journal, before: Journal) -> Journal:
    """A journal that teaches what `before` did, which is one change older than `now`."""
    if now.merge is None:
        dropped = {("scatter", writer) for writer in before.scatters.keys() - now.scatters.keys()}
        result = _compensated(now, before, _changed(now, before) - dropped)
    else:
        result = _merge_reverted(now, before, now.merge)
    # The very same numbers, though a scatter may have been factored or dropped since.
    scatters = dict(before.scatters) | {
        writer: replace(part, scatter=before.scatters.get(writer, part).scatter)
        for writer, part in result.scatters.items()
    }
    result = replace(result, scatters=scatters)
    merge = before.merge and before.merge._replace(
        amended=before.merge.amended | _changed(result, before)
    )
    return replace(result, merge=merge)


def _compensated(now: Journal, before: Journal, keys: Iterable[Key]) -> Journal:
    """`now`, saying anew what `before` said of these."""
    change = Transaction(now)
    for kind, key in sorted(each for each in keys if not _agree(now, before, each)):
        if kind == "scatter":
            change.set_scatter(key, before.scatters.get(key))
        elif kind == "name" and before.text_of(key):
            change.restore_name(key, before.names[key])
        elif kind == "name":
            change.erase_name(key)
        elif key not in before.lessons:
            change.remove([key])
        elif key in now.lessons:
            change.place(before.lessons[key])
        else:
            change.restore(before.lessons[key])
    return change.done()


def _merge_reverted(now: Journal, before: Journal, merge: Merge) -> Journal:
    """What a merge brought is only dropped: to remove it would take it from the whole fleet.

    Two things must still reach the fleet: our side of each conflict, and the undoing of our own
    changes since. Where that would show here what the merge brought, it is deferred.
    """
    ours = {key for key in merge.contested & before.stamps.keys() if _is_a_side(now, before, key)}
    if any(("lesson", key) in ours for key in before.lessons.keys() - now.lessons.keys()):
        # If its teach was undone elsewhere, it needs its share back.
        ours |= {
            ("scatter", writer)
            for writer in before.scatters.keys() & now.scatters.keys()
            if before.scatters[writer].teaches == now.scatters[writer].teaches
        }
    now, own = _compensated(now, before, ours), merge.amended | ours
    unseen = {key for key in own if _agree(now, before, key)}
    result = union(replace(before, author=now.author), now.only(unseen))
    waiting = union(before.deferred or Journal(), now.deferred or Journal())
    differing = with_shares(now.only(own | _changed(now, before)), own - unseen)
    return deferring(result, union(waiting, differing))


def _is_a_side(now: Journal, before: Journal, about: Key) -> bool:
    """Having erased a name is none against a rename: the lessons that stay keep the new one."""
    kind, key = about
    if kind != "name" or before.text_of(key):
        return True
    return now.names[key].given == before.names[key].given


def _changed(one: Journal, other: Journal) -> frozenset[Key]:
    return frozenset(key for key, _ in one.stamps.items() ^ other.stamps.items())


def _agree(one: Journal, other: Journal, about: Key) -> bool:
    kind, key = about
    if kind == "scatter":
        return _is_same(one.scatters.get(key), other.scatters.get(key))
    if kind == "name":
        return one.text_of(key) == other.text_of(key)
    first, second = (
        (e.category, e.taught_as, e.order) if (e := journal.lessons.get(key)) else None
        for journal in (one, other)
    )
    return first == second


def _is_same(one: WriterScatter | None, other: WriterScatter | None) -> bool:
    if one and other and one.scatter is not None and other.scatter is not None:
        return one.freedom == other.freedom and np.array_equal(
            compact(one.scatter, one.freedom), compact(other.scatter, other.freedom)
        )
    return all(part is None or part.scatter is None for part in (one, other))
