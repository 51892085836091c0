"""A bag's files, and the messages in each. They say all that metadata.yaml does, and are never
stale, so that is not read.
"""

import heapq
import re
from collections.abc import Callable, Iterator
from functools import partial
from io import BufferedIOBase
from itertools import islice
from pathlib import Path
from typing import Any

from recall_core.errors import InvalidInputError
from recall_core.media.images import IMAGE_SUFFIXES, visible_entries
from recall_ros.base.workers import check_stopped
from recall_ros.camera.bags import database, mcap, ros1
from recall_ros.camera.bags.records import ZSTD_MAGIC, Record, absolute, ros2_type, unpacking, up_to

METADATA = "metadata.yaml"
SORTED_BYTES = 64 << 20
_NAME = re.compile(r"(.*\.(?:mcap|db3|bag)(?:(?:\.orig)?\.active)?)(?:\.zstd?)?", re.IGNORECASE)

Wanted = Callable[[str, str], bool]  # by topic and type


def is_bag(path: Path) -> bool:
    if not path.is_dir():
        return path.is_file() and (
            path.name.lower() == METADATA or bool(_NAME.fullmatch(path.name))
        )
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
        if (name := _NAME.fullmatch(entry.name)) and entry.is_file():
            files.setdefault(name[1], entry)
    padded = partial(re.sub, r"\d+", lambda digits: digits[0].zfill(20))
    return [files[name] for name in sorted(files, key=padded)]


def read(
    path: Path, wanted: Wanted, warn: Callable[[str], None], sample: bool = False
) -> Iterator[Record]:
    """All that can be read, by time. For a `sample`, each topic's first message is enough."""
    damaged = partial(warn, f"{path} is cut off or damaged, so messages are lost")
    try:
        with path.open("rb") as file:
            compressed = file.peek().startswith(ZSTD_MAGIC)
            stream = unpacking(file, "zstd" if compressed else "")
            start = up_to(stream, len(database.MAGIC))
            stream.seek(0)
            if start == database.MAGIC:
                stream = database.unpacked(stream) if compressed else stream
                with database.opened(stream, path, damaged) as reader:
                    yield from _from_index(reader, wanted, sample and not compressed)
            elif start.startswith((mcap.MAGIC, ros1.MAGIC)):
                form = mcap if start.startswith(mcap.MAGIC) else ros1
                yield from _from_log(form, path, stream, wanted, damaged, sample)
            elif start:
                raise InvalidInputError("it is not MCAP, sqlite3, or a ROS 1 bag of format 2.0")
            else:
                damaged()
    except (InvalidInputError, PermissionError, FileNotFoundError) as error:
        warn(f"cannot read {path}: {getattr(error, 'strerror', error)}")
    except Exception:  # each format and decompressor has its own
        check_stopped()
        damaged()


def _from_log(
    form: Any,
    path: Path,
    stream: BufferedIOBase,
    wanted: Wanted,
    damaged: Callable[[], None],
    sample: bool,
) -> Iterator[Record]:
    """By the file's index while that works, and otherwise from front to back."""
    played = -1
    try:
        with form.indexed(path) as reader:
            for record in _from_index(reader, wanted, sample):
                yield record._replace(ros1=form is ros1)
                played = -1 if sample else record.time
        return
    except Exception:  # the scan tells whether messages are lost, or just the index
        check_stopped()
    records = (each for each in form.scan(stream, damaged) if each.time > played)
    yield from _by_time(each for each in records if wanted(each.topic, each.type))


def _from_index(reader: Any, wanted: Wanted, sample: bool) -> Iterator[Record]:
    connections = [c for c in reader.connections if wanted(absolute(c.topic), ros2_type(c.msgtype))]
    # Given no connection, rosbags reads all.
    for group in [[each] for each in connections] if sample else filter(None, [connections]):
        for connection, time, data in islice(reader.messages(group), 1 if sample else None):
            topic, kind = absolute(connection.topic), ros2_type(connection.msgtype)
            yield Record(topic, kind, time, bytes(data), ros1=False)


def _by_time(records: Iterator[Record]) -> Iterator[Record]:
    """Writers keep only roughly to the order of time. What came before an error still counts."""
    waiting: list[tuple[int, int, Record]] = []
    size, failure = 0, None
    try:
        for place, record in enumerate(records):
            heapq.heappush(waiting, (record.time, place, record))
            size += len(record.data)
            while size > SORTED_BYTES:
                *_, earliest = heapq.heappop(waiting)
                size -= len(earliest.data)
                yield earliest
    except Exception as error:
        failure = error
    yield from (record for *_, record in sorted(waiting))
    if failure:
        raise failure
