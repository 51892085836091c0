"""Telling a folder from its copies. Two that wrote under one name would lose views in a merge."""

import hashlib
import socket
from contextlib import suppress
from pathlib import Path

from recall_core.model.journal.records import Journal, new_id

MACHINE_ID = Path("/etc/machine-id")


class WriterIdFile:
    """Names the writer of the model's file, for as long as that very file is in place."""

    def __init__(self, model_file: Path) -> None:
        self._model_file, self._path = model_file, model_file.with_name(".writer")

    def read(self) -> str:
        """A new writer, unless the note fits. That is always safe, and costs only room."""
        with suppress(OSError, ValueError):
            writer, place = self._path.read_text().split()
            if place == self._place() and writer.isascii() and writer.isalpha():
                return writer
        return new_id()

    def write(self, journal: Journal | None) -> None:
        """Of a writer who has left no mark in the journal, nothing is kept."""
        with suppress(OSError):
            if journal and journal.author.writer in journal.heard:
                self._path.write_text(f"{journal.author.writer} {self._place()}\n")
            else:
                self._path.unlink()

    def _place(self) -> str:
        """No copy or restore can keep a file's time of change. A disk's clone has another host."""
        status = self._model_file.stat()
        machine = MACHINE_ID.read_bytes() if MACHINE_ID.exists() else b""
        place = status.st_ino, status.st_ctime_ns, status.st_size, socket.gethostname(), machine
        return hashlib.sha256(repr(place).encode()).hexdigest()
