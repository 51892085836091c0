"""What a merge changed, or would change."""

from collections.abc import Iterable
from dataclasses import dataclass

from recall_core.model.journal.records import Journal
from recall_core.model.model import Model

NAMES_SHOWN = 20


@dataclass(frozen=True)
class MergeReport:
    """What a merge has changed, or would change.

    Attributes:
        changed: False if the model had everything already.
        added, forgotten: Names of categories.
        renamed: Each old name with its new one. A category that was joined counts as renamed.
        lessons_added, lessons_removed, lessons_moved: Counts.
        conflicts, warnings: Sentences for people.
        restorable: The other model's categories that stay forgotten, unless they are restored.

    >>> _ = Recognizer.open("empty")
    >>> print(recognizer.merge("empty", dry_run=True))
    nothing new
    """

    changed: bool
    added: tuple[str, ...]
    forgotten: tuple[str, ...]
    renamed: tuple[tuple[str, str], ...]
    lessons_added: int
    lessons_removed: int
    lessons_moved: int
    conflicts: tuple[str, ...]
    warnings: tuple[str, ...]
    restorable: tuple[str, ...] = ()

    def __str__(self) -> str:
        forgotten = _some([*map(repr, self.restorable)])
        offer = [f"left out as forgotten, but can be restored: {forgotten}"] if forgotten else []
        if not self.changed:
            return "\n".join(["nothing new", *offer])
        listed = {
            "added": [*map(repr, self.added)],
            "forgotten": [*map(repr, self.forgotten)],
            "renamed": [f"{old!r} to {new!r}" for old, new in self.renamed],
        }
        counts = self.lessons_added, self.lessons_removed, self.lessons_moved
        return "\n".join(
            [
                *(f"{what}: {_some(names)}" for what, names in listed.items() if names),
                "lessons: {} added, {} removed, {} moved".format(*counts),
                *(f"conflict: {text}" for text in self.conflicts),
                *(f"warning: {text}" for text in self.warnings),
                *offer,
            ]
        )


def compared(
    before: Model, after: Model, conflicts: Iterable[str] = (), warnings: Iterable[str] = ()
) -> MergeReport:
    old, new = before.journal or Journal(), after.journal or Journal()
    kept = [(lesson, new.lessons[lesson.id]) for lesson in old.in_order if lesson.id in new.lessons]
    renamed = {
        old.name_of(was): new.name_of(now)
        for was, now in kept
        if was.category == now.category and old.name_of(was) != new.name_of(now)
    }
    familiar = {*before.views, *renamed.values()}
    return MergeReport(
        after is not before,
        tuple(name for name in after.views if name not in familiar),
        tuple(name for name in before.views if name not in after.views and name not in renamed),
        tuple(renamed.items()),
        len(new.lessons) - len(kept),
        len(old.lessons) - len(kept),
        sum(was.category != now.category for was, now in kept),
        tuple(dict.fromkeys(conflicts)),
        tuple(dict.fromkeys(warnings)),
    )


def _some(names: list[str]) -> str:
    more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(names[:NAMES_SHOWN]) + more
