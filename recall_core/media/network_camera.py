"""The newest frame of a camera that has a URL."""

import re
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import Any
from urllib.parse import SplitResult, quote, unquote_to_bytes, urlsplit

import cv2

from recall_core.arrays import Rgb
from recall_core.errors import InvalidInputError, TimedOutError
from recall_core.media.images import from_bgr
from recall_core.media.videos import frame_rate
from recall_core.urls import without_password

PORTS = {"http": 80, "https": 443, "rtsp": 554, "rtsps": 322}
OPEN_SECONDS = 10.0  # H.264 starts at a key frame, and those can be seconds apart
READ_SECONDS = 5.0
POLL_SECONDS = 0.1

_HOST = re.compile(r"(?P<name>[\w.-]+|\[[\w:.%]+\])(?::\d*)?(?=[/?#]|\Z)")
_HOST_LIKENESS = (r"(\d+\.){3}\d+$|\[|localhost$", r".+\.")


def address(url: str) -> SplitResult:
    """As FFmpeg needs it: with the scheme in lower case, and the password escaped."""
    scheme, _, rest = url.strip().partition("://")
    refusal = f"cannot use {without_password(url)}"
    if scheme.lower() not in PORTS:
        raise InvalidInputError(f"{refusal}: a camera's URL starts with one of {', '.join(PORTS)}")
    # A password may hold @ and /, and so may a path. The host is the part that is most like one.
    signs = re.finditer("@", re.split(r"\?\w+=", rest)[0])
    starts = [0, *(sign.end() for sign in signs)]
    hosts = [host for start in starts if (host := _HOST.match(rest, start))]
    for likeness in _HOST_LIKENESS:
        hosts = [host for host in hosts if re.match(likeness, host["name"])] or hosts
    with suppress(ValueError):
        [host] = hosts
        host["name"].encode("idna")
        login, place = rest[: host.start()], rest[host.start() :].replace(" ", "%20")
        login = login and quote(unquote_to_bytes(login[:-1]), safe=":") + "@"
        parts = urlsplit(f"{scheme}://{login}{place}", allow_fragments=False)
        if parts.port != 0:
            return parts
    raise InvalidInputError(
        f"{refusal}: write it as {scheme}://user:password@host:port/path, "
        "with %40 for @, %2F for / and %3F for ? in the password"
    )


class NetworkCamera:
    """One connection. A thread reads all that comes, so that no frames queue up, and is left to
    end by itself, as a read cannot be interrupted.
    """

    def __init__(self, url: str, snapshot_rate: float) -> None:
        self._address, self._name = address(url), without_password(url)
        self._snapshot_interval = 1 / snapshot_rate
        self._newest: deque[Any] = deque(maxlen=1)
        self._changed, self._closed = threading.Condition(), threading.Event()
        self._problem = ""

    def frames(self, check: Callable[[], None]) -> Generator[Rgb, None, None]:
        """Until the camera fails, which raises TimedOutError."""
        threading.Thread(target=self._run, daemon=True).start()
        try:
            while True:
                with self._changed:
                    while not (self._newest or self._problem):
                        check()
                        self._changed.wait(POLL_SECONDS)
                    if not self._newest:
                        raise TimedOutError(f"the camera {self._name} {self._problem}")
                    frame = self._newest.pop()
                yield from_bgr(frame)
        finally:
            self._closed.set()

    def _run(self) -> None:
        problem = "stopped giving frames"
        try:
            # One picture, and then the end: a URL for snapshots.
            while (count := self._read()) == 1:
                if self._closed.wait(self._snapshot_interval):
                    return
            if not count and not self._closed.is_set():
                problem = self._why_silent()
        except cv2.error:
            problem = "sent what cannot be decoded"
        finally:
            self._problem = problem

    def _read(self) -> int:
        options = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, int(OPEN_SECONDS * 1000)]
        options += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, int(READ_SECONDS * 1000)]
        if hasattr(cv2, "CAP_PROP_N_THREADS"):  # each of the decoder's threads holds back a frame
            options += [cv2.CAP_PROP_N_THREADS, 2]
        capture, count = cv2.VideoCapture(self._address.geturl(), cv2.CAP_FFMPEG, options), 0
        # A video file comes as fast as it is read.
        interval = 1 / frame_rate(capture) if capture.get(cv2.CAP_PROP_FRAME_COUNT) > 1 else 0
        interval *= self._address.scheme.startswith("http")
        try:
            while not self._closed.wait(interval):
                asked, (given, frame) = time.monotonic(), capture.read()
                # After a time-out the decoder hands out the old frames that it still holds.
                if not given or (count and time.monotonic() - asked >= READ_SECONDS):
                    break
                count += 1
                with self._changed:
                    self._newest.append(frame)
                    self._changed.notify()
        finally:
            capture.release()
        return count

    def _why_silent(self) -> str:
        """OpenCV does not tell."""
        place = self._address.hostname, self._address.port or PORTS[self._address.scheme]
        try:
            socket.create_connection(place, READ_SECONDS).close()
        except OSError as error:
            return f"cannot be reached: {error.strerror or 'no answer'}"
        certificate = "its certificate, " if self._address.scheme.endswith("s") else ""
        return f"gives no picture: check {certificate}the path, the user and the password"
