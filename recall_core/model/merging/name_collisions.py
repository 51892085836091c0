"""Categories that were taught apart, and that a merge makes one since they share a name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from recall_core.learners.embedding import unembedded
from recall_core.model.journal.records import Entry, Journal
from recall_core.model.journal.statistics import pooled
from recall_core.model.model import Model

# A familiarity above the usual borderline, since means are more alike than single views.
LOOKS_DIFFERENT = 0.65
ROWS_AT_ONCE = 512


def collision_warnings(merged: Model, sources: Sequence[Journal]) -> Iterator[str]:
    """A warning for each name whose parts look different, or that only letter case sets apart."""
    yield from _unlike(merged, sources)
    spellings = defaultdict(list)
    for name in merged.views:
        spellings[name.casefold()].append(name)
    for first, *rest in spellings.values():
        if rest and not any(all(n in s.categories for n in (first, *rest)) for s in sources):
            yield f"{first!r} and {rest[0]!r} differ only in letter case; join them if they are one"


def _unlike(merged: Model, sources: Sequence[Journal]) -> Iterator[str]:
    journal, learner = merged.lessons_kept()
    if not (new_parts := list(_new_parts(journal, sources))):
        return
    apart = {lesson.id for _, part in new_parts for lesson in part}
    rest = {key: lesson for key, lesson in journal.lessons.items() if key not in apart}
    predictor, unlike = merged.following(replace(journal, lessons=rest)).predictor, {}
    positions = {name: position for position, name in enumerate(predictor.names)}
    for start in range(0, len(new_parts), ROWS_AT_ONCE):
        names, parts = zip(*new_parts[start : start + ROWS_AT_ONCE], strict=True)
        familiar = predictor.judge(unembedded(pooled(parts)[1], learner.tuning.power))[1]
        for name, part, row in zip(names, parts, familiar, strict=True):
            if row[positions[name]] < LOOKS_DIFFERENT:
                unlike[name] = part[0].id
    for name, lesson in unlike.items():
        yield (
            f"two categories named {name!r} became one, though they look different; "
            f"if they are two things, move the lesson {lesson} to another name"
        )


def _new_parts(journal: Journal, sources: Sequence[Journal]) -> Iterator[tuple[str, list[Entry]]]:
    """The parts of each name that no source had together with its oldest part."""
    holders = defaultdict(set)
    for number, source in enumerate(sources):
        for lesson in source.lessons.values():
            holders[lesson.category, source.name_of(lesson)].add(number)
    for name, lessons in journal.categories.items():
        parts = defaultdict(list)
        for lesson in lessons:
            parts[lesson.category].append(lesson)
        oldest, *later = parts
        for category in later:
            if holders[category, name].isdisjoint(holders[oldest, name]):
                yield name, parts[category]
