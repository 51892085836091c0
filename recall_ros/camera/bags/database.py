"""rosbag2's sqlite3 files. rosbags overlooks a write-ahead log, and refuses a cut-off file."""

import os
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from io import BufferedIOBase, BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import apsw

from recall_core.errors import LimitError
from recall_ros.base.workers import check_stopped
from recall_ros.camera.bags.records import up_to

MAGIC = b"SQLite format 3\0"
HEADER_BYTES = 100
MAX_UNPACKED_BYTES = 2 << 30


def unpacked(stream: BufferedIOBase) -> BytesIO:
    """SQLite jumps about in its file, which a compressed stream cannot do."""
    header = up_to(stream, HEADER_BYTES)
    size = _page_size(header) * int.from_bytes(header[28:32], "big")
    if size > MAX_UNPACKED_BYTES:
        raise LimitError(
            f"a compressed database is unpacked in memory, where it may take "
            f"{MAX_UNPACKED_BYTES >> 30} GiB, not {size / 2**30:.1f}: unpack it with `zstd -d`"
        )
    stream.seek(0)
    return BytesIO(up_to(stream, size))


def _page_size(header: bytes) -> int:
    size = int.from_bytes(header[16:18], "big")
    return size if size > 1 else 65536


class _ReadOnlyFile:
    def __init__(self, stream: BufferedIOBase, unit: int = 1) -> None:
        self._stream, self._size = stream, stream.seek(0, os.SEEK_END) // unit * unit

    def xRead(self, amount: int, offset: int) -> bytes:
        self._stream.seek(offset)
        return self._stream.read(amount)

    def xFileSize(self) -> int:
        return self._size

    def _ignore(self, *_: object) -> int:
        return False

    xWrite = xTruncate = xSync = xLock = xUnlock = xClose = xFileControl = _ignore
    xCheckReservedLock = xDeviceCharacteristics = xSectorSize = _ignore


class _ReadOnlyFiles(apsw.VFS):
    """All that SQLite sees of the disk. Left to itself it writes beside a file that it reads."""

    def __init__(self, database: BufferedIOBase, log: BufferedIOBase) -> None:
        self.name = uuid.uuid4().hex
        super().__init__(self.name, "")
        # SQLite would fill up a page that was cut off, and so an image, with zeros.
        page = _page_size(database.read(HEADER_BYTES))
        self._database, self._log = _ReadOnlyFile(database, page), _ReadOnlyFile(log)

    def xOpen(self, name: Any, flags: Any) -> Any:
        return self._log if flags[0] & apsw.SQLITE_OPEN_WAL else self._database

    def xAccess(self, pathname: str, flags: int) -> bool:
        return pathname.endswith("-wal") and self._log.xFileSize() > 0

    def xDelete(self, filename: str, syncdir: bool) -> None:
        pass


class Topic(NamedTuple):
    id: int
    topic: str
    msgtype: str


class Database:
    """With the `connections` and `messages` of rosbags' readers."""

    def __init__(self, sql: apsw.Connection, damaged: Callable[[], None]) -> None:
        self._sql, self._damaged = sql, damaged
        sql.execute("PRAGMA locking_mode=EXCLUSIVE")  # reads the log without its -shm file
        sql.execute("PRAGMA writable_schema=ON")  # takes a file that is shorter than it says
        self.connections = [Topic(*row) for row in sql.execute("SELECT id, name, type FROM topics")]
        self._rows: dict[int, list[Any]] = {topic.id: [] for topic in self.connections}
        try:
            for row in sql.execute("SELECT timestamp, id, topic_id FROM messages NOT INDEXED"):
                self._rows.get(row[2], []).append(row)
                check_stopped()
        except apsw.CorruptError:
            damaged()

    def messages(self, connections: Collection[Topic]) -> Iterator[tuple[Topic, int, bytes]]:
        topics = {topic.id: topic for topic in connections}
        for time, row, topic in sorted(row for each in topics for row in self._rows[each]):
            try:
                data = self._sql.execute("SELECT data FROM messages WHERE id = ?", [row]).get
            except apsw.CorruptError:
                self._damaged()
            else:
                yield topics[topic], time, data


@contextmanager
def opened(stream: BufferedIOBase, path: Path, damaged: Callable[[], None]) -> Iterator[Database]:
    with ExitStack() as stack:
        log = Path(f"{path.resolve()}-wal")
        files = _ReadOnlyFiles(
            stream, stack.enter_context(log.open("rb")) if log.is_file() else BytesIO()
        )
        stack.callback(files.unregister)
        sql = apsw.Connection("/bag", flags=apsw.SQLITE_OPEN_READONLY, vfs=files.name)
        yield Database(stack.enter_context(closing(sql)), damaged)
