"""Where two journals were changed in ways that disagree, each before it heard of the other."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from recall_core.model.journal.records import Entry, Journal, Key


class Conflict(NamedTuple):
    text: str
    records: set[Key]  # whose fate it decided


def conflicts(ours: Journal, theirs: Journal, merged: Journal) -> Iterator[Conflict]:
    for one, other in ((ours, theirs), (theirs, ours)):
        yield from _forgotten(one, other, merged)
        yield from _removed(one, other, merged)
    yield from _renamed_twice(ours, theirs, merged)
    yield from _moved_twice(ours, theirs, merged)


def overlap_warnings(ours: Journal, theirs: Journal) -> Iterator[str]:
    """Older formats kept no lessons, so what two of their models share cannot be told apart."""
    own, other = (
        {model for digest, model in one.ancestors.items() if digest not in rest.ancestors}
        for one, rest in ((ours, theirs), (theirs, ours))
    )
    own_means, other_means = (
        {e.mean.tobytes() for e in one.lessons.values() if e.seconds is None and _is_new(e, rest)}
        for one, rest in ((ours, theirs), (theirs, ours))
    )
    if own & other or own_means & other_means:
        yield (
            "these models share views from before they kept lessons, and cannot be untangled: such "
            "views may count twice, and what one forgot or renamed back then may return"
        )


def _is_new(lesson: Entry, to: Journal) -> bool:
    return lesson.id not in to.lessons and lesson.id not in to.removed


def _members(journal: Journal) -> dict[str, list[Entry]]:
    members = defaultdict(list)
    for lesson in journal.in_order:
        members[lesson.category].append(lesson)
    return members


def _forgotten(forgetter: Journal, other: Journal, merged: Journal) -> Iterator[Conflict]:
    for category, lessons in _members(other).items():
        name = forgetter.names.get(category)
        if name is None or name.text or other.has_heard(name.stamp):
            continue
        ids = {("name", category), *(("lesson", lesson.id) for lesson in lessons)}
        text = other.name_of(lessons[0])
        staying = [lesson for lesson in lessons if lesson.id in merged.lessons]
        if new := sum(_is_new(lesson, forgetter) for lesson in staying):
            said = f"one robot forgot {text!r} while another taught it more"
            yield Conflict(f"{said}: only the {new} new lesson(s) stay", ids)
        elif not staying and not forgetter.has_heard(other.names.get(category, name).given):
            said = f"one robot forgot {lessons[0].taught_as!r} while another named it {text!r}"
            yield Conflict(f"{said}: it is forgotten", ids)


def _removed(remover: Journal, other: Journal, merged: Journal) -> Iterator[Conflict]:
    for key in sorted(remover.removed.keys() & other.lessons.keys()):
        lesson = other.lessons[key]
        if not other.has_heard(remover.removed[key]) and not remover.has_heard(lesson.placed):
            said = f"one robot removed the lesson {key} while another gave it to"
            outcome = "it stays" if key in merged.lessons else "it is removed"
            yield Conflict(f"{said} {other.name_of(lesson)!r}: {outcome}", {("lesson", key)})


def _renamed_twice(ours: Journal, theirs: Journal, merged: Journal) -> Iterator[Conflict]:
    for category in _members(merged):
        own, other = ours.names.get(category), theirs.names.get(category)
        if not (own and other and own.text and other.text) or own.text == other.text:
            continue
        if not theirs.has_heard(own.given) and not ours.has_heard(other.given):
            said = f"one robot named a category {own.text!r} and another {other.text!r}"
            outcome = f"the later name, {merged.text_of(category)!r}, holds"
            yield Conflict(f"{said}: {outcome}", {("name", category)})


def _moved_twice(ours: Journal, theirs: Journal, merged: Journal) -> Iterator[Conflict]:
    for key in sorted(ours.lessons.keys() & theirs.lessons.keys()):
        own, other = ours.lessons[key], theirs.lessons[key]
        if theirs.has_heard(own.placed) or ours.has_heard(other.placed):
            continue
        if (first := merged.name_of(own)) != (second := merged.name_of(other)):
            said = f"one robot gave the lesson {key} to {first!r} and another to {second!r}"
            yield Conflict(
                f"{said}: it is in {merged.name_of(merged.lessons[key])!r}", {("lesson", key)}
            )
