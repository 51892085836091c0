"""A bag's files. They say all that metadata.yaml does, and are never stale, so that is not read."""

import re
from functools import partial
from pathlib import Path

from recall_core.media.images import IMAGE_SUFFIXES, visible_entries

METADATA = "metadata.yaml"
NAME = re.compile(
    r"(?P<plain>.*\.(?P<format>mcap|db3|bag)(?:(?:\.orig)?\.active)?)(?P<compressed>\.zstd?)?",
    re.IGNORECASE,
)


def is_bag(path: Path) -> bool:
    if not path.is_dir():
        return path.is_file() and (path.name.lower() == METADATA or bool(NAME.fullmatch(path.name)))
    photos = sum(each.suffix.lower() in IMAGE_SUFFIXES for each in visible_entries(path))
    return (path / METADATA).is_file() or len(bag_files(path)) >= max(photos, 1)


def bag_files(path: Path) -> list[Path]:
    """In the order of their numbers. Of a file and its compressed copy, the file."""
    if path.name.lower() == METADATA:
        path = path.parent
    if not path.is_dir():
        return [path]
    files: dict[str, Path] = {}
    for entry in sorted(visible_entries(path)):
        if (name := NAME.fullmatch(entry.name)) and entry.is_file():
            files.setdefault(name["plain"], entry)
    padded = partial(re.sub, r"\d+", lambda digits: digits[0].zfill(20))
    return [files[name] for name in sorted(files, key=padded)]
