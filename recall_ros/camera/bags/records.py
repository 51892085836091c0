"""The messages in one file of a bag, read by rosbags.

Its reader of whole folders is not used, as that unpacks compressed files into a temporary folder.
"""

import shlex
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from rosbags import rosbag1
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader
from rosbags.typesys import Stores, get_typestore

from recall_core.errors import OUT_OF_MEMORY, InvalidInputError, LimitError, one_line
from recall_ros.camera.bags.files import NAME
from recall_ros.convert.encodings.transports import ZSTD, zstd

MAX_RECORD_BYTES = 1 << 30
REPAIRS = {
    "mcap": "mcap recover {} -o repaired.mcap",
    "db3": "sqlite3 {} .recover | sqlite3 repaired.db3",
    "bag": "rosbag reindex {}",
}

Wanted = Callable[[str, str], bool]  # by topic and type
# A file's connections, and what gives the messages of some of them.
Opened = tuple[list[Any], Callable[[list[Any]], Iterator[tuple[Any, int, bytes]]]]

_typestore = cache(get_typestore)


class Record(NamedTuple):
    topic: str
    type: str
    time: int
    data: bytes
    ros1: bool

    def cdr(self) -> bytes:
        """The message as ROS 2 serializes it."""
        if self.ros1:
            # The camera's messages differ from ROS 2's only in names, and in the header's `seq`.
            types = _typestore(Stores.ROS2_HUMBLE)
            # RealSense's own recorder appends a field to each image.
            size, _ = types.get_msgdef(self.type).getsize_ros1_to_cdr(self.data, 0, None, 0, types)
            return bytes(types.ros1_to_cdr(self.data[:size], self.type))
        if self.data.startswith(ZSTD):  # compressed by message; CDR starts with 0
            return bytes(zstd.ZstdDecompressor().decompress(self.data, MAX_RECORD_BYTES))
        return self.data


def read(
    path: Path, wanted: Wanted, warn: Callable[[str], None], sample: bool = False
) -> Iterator[Record]:
    """Up to the first that cannot be read. A `sample` has only each topic's first message."""
    name, typed = NAME.fullmatch(path.name), shlex.quote(str(path))
    assert name
    form = name["format"].lower()
    try:
        if name["compressed"]:
            raise InvalidInputError(f"it is compressed as a whole; run `zstd -d {typed}`")
        if (log := Path(f"{path.resolve()}-wal")).is_file() and log.stat().st_size:
            warn(f"the messages in {log} are left out; run `sqlite3 {typed} VACUUM`")
        with {"mcap": _mcap, "db3": _sqlite, "bag": _ros1}[form](path) as (connections, messages):
            chosen = [each for each in connections if wanted(_topic(each), each.msgtype)]
            # Given no connection, rosbags reads all.
            for group in [[each] for each in chosen] if sample else filter(None, [chosen]):
                for connection, time, data in islice(messages(group), 1 if sample else None):
                    yield Record(_topic(connection), connection.msgtype, time, data, form == "bag")
    except InvalidInputError as error:
        warn(f"cannot read {path}: {error}")
    except MemoryError:
        warn(f"cannot read {path}: {OUT_OF_MEMORY}")
    except Exception as error:  # each format and decompressor has its own
        cause = one_line(error.__cause__ or error).rstrip(".")
        repair = REPAIRS[form].format(typed)
        warn(f"cannot read {path}: {cause}; if it is cut off or damaged, run `{repair}`")


def _topic(connection: Any) -> str:
    """ROS 1 records a topic as it was typed."""
    return f"/{connection.topic.lstrip('/')}"


@contextmanager
def _mcap(path: Path) -> Iterator[Opened]:
    reader = McapReader(path)
    reader.open()
    with closing(reader):
        _check_chunks([chunk.uncompressed_size for chunk in reader.chunks])
        # Each part of the summary is optional, and rosbags finds no message where one is missing.
        if not any("/" in each.msgtype for each in reader.connections):
            reader.connections.clear()
            reader.meta_scan()
        indexed = any(chunk.channel_count for chunk in reader.chunks)
        yield reader.connections, reader.messages if indexed else reader.messages_scan


@contextmanager
def _sqlite(path: Path) -> Iterator[Opened]:
    with path.open("rb") as file:
        # rosbags puts the path into a URI unescaped, where ? # and % mean something else.
        reader = Sqlite3Reader(Path(f"/proc/self/fd/{file.fileno()}"))
        reader.open()
        with closing(reader):
            assert reader.dbconn
            reader.dbconn.pragma("temp_store", "memory")  # or sorting may put images on the disk
            yield reader.connections, reader.messages


@contextmanager
def _ros1(path: Path) -> Iterator[Opened]:
    with rosbag1.Reader(path) as reader:
        _check_chunks([chunk.datasize for chunk in reader.chunks.values()])
        yield reader.connections, reader.messages


def _check_chunks(sizes: list[int]) -> None:
    if max(sizes, default=0) > MAX_RECORD_BYTES:
        raise LimitError(f"a chunk may have {MAX_RECORD_BYTES >> 30} GiB")
