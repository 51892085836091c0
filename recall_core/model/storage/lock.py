"""The right to write a model, which outlasts the deletion of its folder."""

import errno
import hashlib
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from recall_core.atomic import make_folder

POLL_SECONDS = 0.02


class WriterLock:
    """A file lock, which reaches other containers, and a name in the kernel, which nobody can
    delete. Both end with their process. Whoever holds it may take it again.
    """

    def __init__(self, folder: Path) -> None:
        self._path = folder / ".lock"
        self._outermost: ExitStack | None = None
        self._inode = 0

    @contextmanager
    def held(self, seconds: float) -> Iterator[None]:
        """Raises `filelock.Timeout`."""
        with ExitStack() as stack:
            if self._outermost is None:
                self._claim_name(stack.enter_context(socket.socket(socket.AF_UNIX)), seconds)
                self._outermost, self._inode = stack, 0
                stack.callback(setattr, self, "_outermost", None)
            if not self._path.exists() or self._path.stat().st_ino != self._inode:
                make_folder(self._path.parent)
                self._outermost.enter_context(FileLock(self._path, seconds, thread_local=False))
                self._inode = self._path.stat().st_ino
            yield

    def _claim_name(self, holder: socket.socket, seconds: float) -> None:
        """Only one socket can be bound to a name. It never listens."""
        # In another container, the same path may be another folder.
        place = bytes(Path("/proc/self/ns/mnt").readlink()) + bytes(self._path.resolve())
        deadline = time.monotonic() + seconds
        while True:
            try:
                return holder.bind(f"\0recall_ros-{hashlib.sha256(place).hexdigest()}")
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
                if time.monotonic() > deadline:
                    raise Timeout(str(self._path)) from error
            time.sleep(POLL_SECONDS)
