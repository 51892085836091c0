"""Models cross ROS in pieces that a wireless link can carry, under one checksum."""

import array
import hashlib
import io
from collections.abc import Callable
from typing import Any

from recall_core.errors import BusyError, StoreError
from recall_core.model.formats.model_file import check_size

PIECE_BYTES = 200_000
LARGEST_PIECE = 8_000_000  # for a quick link; the middleware keeps buffers of this size
ATTEMPTS = 10  # at reading something that keeps changing


def piece_of(content: bytes, offset: int, size: int = 0) -> "array.array[int]":
    return array.array("B", content[offset : offset + min(size or PIECE_BYTES, LARGEST_PIECE)])


def download(piece_at: Callable[[int], Any]) -> tuple[bytes, str]:
    """The content and its checksum, from a service of the type GetModel."""
    for _ in range(ATTEMPTS):
        content, reply = io.BytesIO(), piece_at(0)
        sha256, size = reply.sha256, reply.total_size
        check_size(size, "the learner's model")
        while reply.sha256 == sha256:  # or else the model changed under way
            if not content.write(reply.data) or content.tell() >= size:
                if hashlib.sha256(content.getvalue()).hexdigest() != sha256:
                    raise StoreError("the weights arrived with the wrong checksum")
                return content.getvalue(), sha256
            reply = piece_at(content.tell())
    raise BusyError("the learner's model keeps changing while it is read; try again")
