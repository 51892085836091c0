"""What the formats share: a recorded message, and bytes that may end anywhere."""

import bz2
import sys
from collections.abc import Callable
from contextlib import suppress
from io import BufferedIOBase, BytesIO
from typing import Any, NamedTuple

import lz4.frame

from recall_core.errors import InvalidInputError, LimitError
from recall_ros.base.workers import check_stopped

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
MAX_RECORD_BYTES = 1 << 30
PIECE_BYTES = 1 << 20

_UNPACKERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(["", "none"], lambda stream: stream),
    "bz2": bz2.open,
    "lz4": lz4.frame.open,
    "zstd": zstd.open,
}


class Record(NamedTuple):
    topic: str
    type: str
    time: int
    data: bytes
    ros1: bool


def absolute(topic: str) -> str:
    """ROS 1 records a topic as it was typed."""
    return "/" + topic.lstrip("/")


def ros2_type(name: str) -> str:
    return name.replace("/", "/msg/") if name.count("/") == 1 else name


def unpacking(stream: BufferedIOBase, compression: str) -> BufferedIOBase:
    if compression not in _UNPACKERS:
        raise InvalidInputError(f"its compression, {compression!r}, is not bz2, lz4 or zstd")
    unpacked: BufferedIOBase = _UNPACKERS[compression](stream)
    return unpacked


def up_to(stream: BufferedIOBase, size: int) -> bytes:
    """Fewer bytes where the stream ends. A damaged `size` takes no more memory than they do."""
    read = BytesIO()
    with suppress(EOFError):  # a compressed stream that was cut off
        while (left := size - read.tell()) and (piece := stream.read1(min(left, PIECE_BYTES))):
            read.write(piece)
            check_stopped()
    return read.getvalue()


def record_size(size: int) -> int:
    if size > MAX_RECORD_BYTES:
        raise LimitError(f"a chunk or a message may have {MAX_RECORD_BYTES >> 30} GiB")
    return size


def exactly(stream: BufferedIOBase, size: int) -> bytes:
    if len(data := up_to(stream, record_size(size))) < size:
        raise EOFError
    return data


def number(stream: BufferedIOBase, size: int) -> int:
    return int.from_bytes(exactly(stream, size), "little")


def prefixed(stream: BufferedIOBase) -> bytes:
    return exactly(stream, number(stream, 4))
