"""Format 3: as format 4, but a stamp was one number and a writer, and each scatter a triangle."""

from collections import defaultdict
from typing import Any

from recall_core.arrays import Tensors
from recall_core.model.formats import format4
from recall_core.model.model import Model


def read(empty: Model, fields: dict[str, Any], tensors: Tensors) -> Model:
    lessons = [[key, _stamp(*a), _stamp(*b), *rest] for key, a, b, *rest in fields["lessons"]]
    categories, taught_as = {}, defaultdict(set)
    for key, _, _, category, name, *_ in lessons:
        categories[key] = category
        taught_as[category].add(name)
    merge = None
    if (contested := fields["contested"]) is not None:
        names = [["name", categories[key]] for key in contested if key in categories]
        merge = [[["lesson", key] for key in contested] + names, []]
    newer = {
        "lessons": lessons,
        "removed": {key: _stamp(*stamp) for key, stamp in fields["removed"].items()},
        "names": {
            key: [_stamp(*stamp), _stamp(*stamp), text, bool(taught_as[key] - {text})]
            for key, (stamp, text) in fields["names"].items()
        },
        "writers": {key: [n, _stamp(*stamp)] for key, (n, stamp) in fields["writers"].items()},
        "merge": merge,
        "deferred": None,
    }
    return format4.read(empty, fields | newer, tensors)


def _stamp(time: int, writer: str) -> list[int | str]:
    return [0, time, time, writer]
