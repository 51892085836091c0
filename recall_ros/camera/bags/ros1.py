"""ROS 1's format 2.0. rosbags refuses a file without an index, as a killed recorder leaves."""

from collections.abc import Callable, Iterator
from functools import cache
from io import BufferedIOBase, BytesIO
from typing import Any

from rosbags.rosbag1 import Reader
from rosbags.typesys import Stores, get_typestore

from recall_core.errors import InvalidInputError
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

MAGIC = b"#ROSBAG V2.0\n"
MESSAGE, CHUNK, CHUNK_INFO, CONNECTION = b"\x02", b"\x05", b"\x06", b"\x07"

Fields = dict[bytes, bytes]

indexed = Reader


def to_cdr(record: Record) -> bytes:
    """The camera's messages differ from ROS 2's only in names, and in the header's `seq`."""
    types = _types()
    # RealSense's own recorder appends a field to each image.
    size, _ = types.get_msgdef(record.type).getsize_ros1_to_cdr(record.data, 0, None, 0, types)
    return bytes(types.ros1_to_cdr(record.data[:size], record.type))


@cache
def _types() -> Any:
    return get_typestore(Stores.ROS2_HUMBLE)


def scan(stream: BufferedIOBase, damaged: Callable[[], None]) -> Iterator[Record]:
    exactly(stream, len(MAGIC))
    connections: dict[bytes, tuple[str, str]] = {}
    for fields, data in _records(stream):
        if fields.get(b"encryptor"):
            raise InvalidInputError("it is encrypted: run `rosbag decrypt` on it")
        if fields[b"op"] == CONNECTION:
            kind = ros2_type(_fields(data)[b"type"].decode())
            connections[fields[b"conn"]] = absolute(fields[b"topic"].decode()), kind
        elif fields[b"op"] == MESSAGE:
            time = BytesIO(fields[b"time"])
            nanoseconds = number(time, 4) * 10**9 + number(time, 4)
            yield Record(*connections[fields[b"conn"]], nanoseconds, data, ros1=True)


def _records(stream: BufferedIOBase) -> Iterator[tuple[Fields, bytes]]:
    while (fields := _fields(prefixed(stream)))[b"op"] != CHUNK_INFO:
        if fields[b"op"] != CHUNK:
            yield fields, prefixed(stream)
            continue
        # The recorder fills in a chunk's sizes when it is complete. Until then they are 0.
        size, packed_size = int.from_bytes(fields[b"size"], "little"), number(stream, 4)
        packed = BytesIO(up_to(stream, record_size(packed_size))) if packed_size else stream
        chunk = unpacking(packed, fields[b"compression"].decode())
        while not packed_size or chunk.tell() < size:
            yield _fields(prefixed(chunk)), prefixed(chunk)


def _fields(header: bytes) -> Fields:
    stream, fields = BytesIO(header), {}
    while stream.tell() < len(header):
        name, _, value = prefixed(stream).partition(b"=")
        fields[name] = value
    return fields
