"""Models on their way in. However many are abandoned, they take no more memory than one."""

import hashlib
import io
import threading
import time
import uuid
from dataclasses import dataclass, field

from recall_core.errors import InvalidInputError
from recall_core.model.formats.model_file import MAX_MODEL_BYTES, check_size

MAX_TRANSFERS = 8
IDLE_SECONDS = 60.0


@dataclass
class Transfer:
    sha256: str
    size: int
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    received: io.BytesIO = field(default_factory=io.BytesIO)

    def add(self, offset: int, data: bytes) -> bytes | None:
        """The whole content, if this piece completes it."""
        if offset != self.received.tell() or not 0 < len(data) <= self.size - offset:
            raise InvalidInputError(
                f"{len(data)} bytes at {offset} are not the next piece of {self.size}, of which "
                f"{self.received.tell()} have come; send the model again"
            )
        self.received.write(data)
        if self.received.tell() < self.size:
            return None
        if hashlib.sha256(content := self.received.getvalue()).hexdigest() != self.sha256.lower():
            raise InvalidInputError("the model arrived with the wrong checksum; send it again")
        return content


class Incoming:
    def __init__(self) -> None:
        self._waiting: dict[str, tuple[float, Transfer]] = {}  # the longest unused first
        self._lock = threading.Lock()

    def take(self, transfer_id: str, sha256: str, size: int) -> Transfer:
        """An empty id begins one. It is gone from here until it is kept again."""
        check_size(size, "the model")
        if not transfer_id:
            return Transfer(sha256, size)
        with self._lock:
            _, transfer = self._waiting.pop(transfer_id, (0.0, None))
        if transfer is None:
            raise InvalidInputError(
                "there is no such transfer: it has ended, expired or made room for newer ones; "
                "send the model again"
            )
        if (transfer.sha256, transfer.size) != (sha256, size):
            raise InvalidInputError("this piece is of another model than the first; send it again")
        return transfer

    def keep(self, transfer: Transfer) -> None:
        with self._lock:
            self._waiting[transfer.id] = time.monotonic(), transfer
            while len(self._waiting) > MAX_TRANSFERS or self._bytes() > MAX_MODEL_BYTES:
                del self._waiting[next(iter(self._waiting))]

    def expire(self, lifetime: float = IDLE_SECONDS) -> None:
        with self._lock:
            since = time.monotonic() - lifetime
            self._waiting = {key: kept for key, kept in self._waiting.items() if kept[0] > since}

    def _bytes(self) -> int:
        return sum(transfer.received.tell() for _, transfer in self._waiting.values())
