"""An undo is a change like any other, or the next merge would bring the old one back."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from recall_core.model.journal.records import Journal, Stamp, WriterScatter
from recall_core.model.journal.transaction import Transaction


def undone(now: Journal, before: Journal) -> Journal:
    """A journal that teaches what `before` did, which is one change older than `now`."""
    change = _compensated(now, before) if now.contested is None else _merge_reverted(now, before)
    return replace(change.done(), contested=before.contested)


def _compensated(now: Journal, before: Journal) -> Transaction:
    change = Transaction(now)
    change.remove(sorted(now.lessons.keys() - before.lessons.keys()))
    for old in before.in_order:
        if (new := now.lessons.get(old.id)) is None:
            change.restore(old)
        elif (new.category, new.taught_as) != (old.category, old.taught_as):
            change.place(old)
    for category in sorted(now.names.keys() | before.names.keys()):
        if now.text_of(category) != before.text_of(category):
            change.set_name(category, before.text_of(category))
    writers = now.scatters.keys() | before.scatters.keys()
    differing = [w for w in writers if not _is_same(now.scatters.get(w), before.scatters.get(w))]
    _restore_scatters(change, differing, now, before)
    return change


def _merge_reverted(now: Journal, before: Journal) -> Transaction:
    """What a merge brought is only dropped: to remove it would take it from the whole fleet.

    Two things are said anew, so that they hold at the next merge: our side of each conflict, and
    the undoing of our own changes since.
    """
    me, contested = now.author.writer, now.contested or frozenset()
    change = Transaction(
        replace(before, author=now.author), after=max(now.heard.values(), default=0)
    )

    def is_ours(stamp: Stamp) -> bool:
        return stamp.writer == me and stamp.time > before.heard.get(me, -1)

    kept = contested | {key for key, lesson in now.lessons.items() if is_ours(lesson.placed)}
    for key in sorted(kept & before.lessons.keys()):
        change.restore(before.lessons[key])
    gone = {key for key, stamp in now.removed.items() if is_ours(stamp)} - before.lessons.keys()
    change.remove(sorted(gone | contested & before.removed.keys()))
    named = {before.lessons[key].category for key in contested & before.lessons.keys()} - {""}
    for category in sorted(named | {key for key, name in now.names.items() if is_ours(name.stamp)}):
        if category in before.names or not now.text_of(category):
            change.set_name(category, before.text_of(category))
    _restore_scatters(change, [w for w, s in now.scatters.items() if is_ours(s.stamp)], now, before)
    return change


def _restore_scatters(
    change: Transaction, writers: Collection[str], now: Journal, before: Journal
) -> None:
    for writer in sorted(writers):
        teaches = max(
            each.scatters[writer].teaches for each in (now, before) if writer in each.scatters
        )
        change.set_scatter(writer, before.scatters.get(writer), teaches)


def _is_same(one: WriterScatter | None, other: WriterScatter | None) -> bool:
    first, second = (part.scatter if part else None for part in (one, other))
    if first is None or second is None:
        return first is second
    return np.array_equal(first, second)
