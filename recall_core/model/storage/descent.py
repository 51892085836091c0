"""Whether one file is another's previous version, where no checksum was kept to say so.

Up to 0.2.0 a file listed its history by number alone. So the two files' contents must differ as a
single change leaves them. This reads the fields of formats 1 to 3 as they are stored.
"""

import json
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import safe_open

from recall_core.model.formats.model_file import UNREADABLE

STAMPS_PER_LESSON = 2  # its own, and that of a new category's name


class _Part(NamedTuple):
    """A lesson, or before format 3 a category."""

    mean: bytes
    name: str
    views: int
    time: int | None  # of its stamp; None unless it was taught as a lesson


def is_parent(parent: Path, child: Path, folder: Path) -> bool:
    try:
        (before, had), (after, has) = _read(parent), _read(child)
        *older, version = after["history"]
        return (
            (before["id"], before["version"]) == (after["id"], version)
            and older == before["history"][len(before["history"]) - len(older) :]
            and not _brings_own_news(before, after, folder)
            and (not (had or has) or _is_one_change(before, had, after, has))
        )
    except (OSError, IndexError, *UNREADABLE):
        return False


def _brings_own_news(before: dict[str, Any], after: dict[str, Any], folder: Path) -> bool:
    """A merge that tells of this folder's writer what it did not know was made elsewhere."""
    note = folder / ".writer"
    if after.get("contested") is None or after["version"] != before["version"] + 1:
        return False
    writers = note.read_text().split()[:1] if note.exists() else []
    return any(after["heard"].get(w) != before.get("heard", {}).get(w) for w in writers)


def _is_one_change(
    before: dict[str, Any], had: list[_Part], after: dict[str, Any], has: list[_Part]
) -> bool:
    heard = before.get("heard", {})
    if any(w and time > after.get("heard", {}).get(w, -1) for w, time in heard.items()):
        return False
    old, new = (Counter(part.mean for part in parts) for parts in (had, has))
    lost, gained = old - new, new - old
    if after.get("contested") is not None:  # a merge
        return lost.total() <= len(after["removed"])
    named = {(part.mean, part.name) for part in has}
    altered = [part for part in had if (part.mean, part.name) not in named]
    if not gained:  # only a join, which came with lessons, both renames and removes
        return "lessons" in before or not lost or len(altered) == lost.total()
    # A teach. Before there were lessons, it moved the mean of a category that it added to.
    views = {} if "lessons" in before else {part.name: part.views for part in has}
    times = [part.time for part in has if part.time and part.mean not in old]
    return (
        all(views.get(part.name, 0) > part.views for part in altered)
        and before.get("calibration") == after.get("calibration")
        and all(time > max(heard.values(), default=0) for time in times)
        and max(times, default=0) - min(times, default=0) <= STAMPS_PER_LESSON * len(times)
    )


def _read(path: Path) -> tuple[dict[str, Any], list[_Part]]:
    with safe_open(path, "numpy") as file:
        fields, views = json.loads(file.metadata()["model"]), file.get_tensor("views").tolist()
        means = [mean.tobytes() for mean in file.get_tensor("means")] if views else []
    if "lessons" not in fields:
        named = [(name, None) for name in fields["names"]]
    else:
        texts = {category: text for category, (_, text) in fields["names"].items()}
        named = [
            (texts.get(category) or taught_as, None if seconds is None else order)
            for _, _, _, category, taught_as, _, order, seconds, _ in fields["lessons"]
        ]
    rows = zip(means, named, views, strict=True)
    return fields, [_Part(mean, name, count, time) for mean, (name, time), count in rows]
