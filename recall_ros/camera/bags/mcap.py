"""MCAP files, read from front to back. The libraries drop a chunk that was cut off."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from io import BufferedIOBase, BytesIO
from pathlib import Path

from rosbags.rosbag2.storage_mcap import McapReader

from recall_core.errors import RecallError
from recall_ros.camera.bags.records import (
    Record,
    absolute,
    exactly,
    number,
    prefixed,
    record_size,
    ros2_type,
    unpacking,
    up_to,
)

MAGIC = b"\x89MCAP0\r\n"
FOOTER, SCHEMA, CHANNEL, MESSAGE, CHUNK, DATA_END = 0x02, 0x03, 0x04, 0x05, 0x06, 0x0F


@contextmanager
def indexed(path: Path) -> Iterator[McapReader]:
    reader = McapReader(path)
    reader.open()
    with closing(reader):
        # Each part of the summary is optional, and rosbags finds no message where one is missing.
        listed = [chunk.channel_count.keys() for chunk in reader.chunks]
        typed = {each.id for each in reader.connections if "/" in each.msgtype}
        if not listed or not all(ids and ids <= typed for ids in listed):
            raise LookupError("the index is not whole")
        yield reader


def scan(stream: BufferedIOBase, damaged: Callable[[], None]) -> Iterator[Record]:
    exactly(stream, len(MAGIC))
    types: dict[int, str] = {}
    channels: dict[int, tuple[str, str, bool]] = {}
    for opcode, body in _records(stream, damaged):
        if opcode == SCHEMA:
            schema = number(body, 2)
            types[schema] = ros2_type(prefixed(body).decode())
        elif opcode == CHANNEL:
            channel, schema, topic = number(body, 2), number(body, 2), prefixed(body).decode()
            channels[channel] = absolute(topic), types.get(schema, ""), prefixed(body) == b"ros1"
        elif opcode == MESSAGE and (known := channels.get(number(body, 2))):
            _sequence, logged, _published = number(body, 4), number(body, 8), number(body, 8)
            yield Record(known[0], known[1], logged, body.read(), known[2])


def _records(stream: BufferedIOBase, damaged: Callable[[], None]) -> Iterator[tuple[int, BytesIO]]:
    while (opcode := number(stream, 1)) not in (DATA_END, FOOTER):
        size = number(stream, 8)
        if not opcode:  # the zeros that a power cut leaves
            raise EOFError
        if opcode != CHUNK:
            yield opcode, BytesIO(exactly(stream, size))
            continue
        chunk = BytesIO(up_to(stream, record_size(size)))
        try:
            yield from _chunk(chunk)
        except RecallError:
            raise
        except Exception:  # each decompressor has its own; the next chunk may be sound
            damaged()


def _chunk(chunk: BytesIO) -> Iterator[tuple[int, BytesIO]]:
    exactly(chunk, 16)  # its first and last time
    size, checksum, compression = number(chunk, 8), number(chunk, 4), prefixed(chunk).decode()
    packed = BytesIO(up_to(chunk, number(chunk, 8)))
    content = up_to(unpacking(packed, compression), record_size(size))
    if len(content) == size and checksum not in (0, zlib.crc32(content)):
        raise ValueError("the checksum differs")
    records = BytesIO(content)
    while records.tell() < size:
        yield number(records, 1), BytesIO(exactly(records, number(records, 8)))
