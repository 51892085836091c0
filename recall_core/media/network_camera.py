"""The newest frame of a camera that has a URL."""

import errno
import re
import ssl
import threading
from collections import deque
from collections.abc import Callable, Generator
from contextlib import suppress
from urllib.parse import SplitResult, quote, unquote_to_bytes, urlsplit

import av

from recall_core.arrays import Rgb
from recall_core.errors import InvalidInputError, LimitError, TimedOutError
from recall_core.media.videos import container_of, decoded, frame_rate, upright, video_stream
from recall_core.urls import without_password

SCHEMES = ("http", "https", "rtsp", "rtsps")
OPEN_SECONDS = 10.0  # H.264 starts at a key frame, and those can be seconds apart
READ_SECONDS = 5.0
POLL_SECONDS = 0.1

_HOST = re.compile(r"(?P<name>[\w.-]+|\[[\w:.%]+\])(?::\d*)?(?=[/?#]|\Z)")
_HOST_LIKENESS = (r"(\d+\.){3}\d+$|\[|localhost$", r".+\.")


def address(url: str) -> SplitResult:
    """As FFmpeg needs it: with the scheme in lower case, and the password escaped."""
    scheme, _, rest = url.strip().partition("://")
    refusal = f"cannot use {without_password(url)}"
    if scheme.lower() not in SCHEMES:
        raise InvalidInputError(f"{refusal}: a camera's URL starts with {' or '.join(SCHEMES)}")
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
        self._newest: deque[av.VideoFrame] = deque(maxlen=1)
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
                yield upright(frame)
        finally:
            self._closed.set()

    def _run(self) -> None:
        problem = "stopped giving frames"
        try:
            # One picture, and then the end: a URL for snapshots.
            while (count := self._read()) == 1:
                if self._closed.wait(self._snapshot_interval):
                    return
            if not count:
                problem = "sent what cannot be decoded"
        except (MemoryError, LimitError):
            problem = "sends pictures that there is not enough memory for"
        except av.FFmpegError as error:
            problem = self._why_silent(error)
        finally:
            self._problem = problem

    def _read(self) -> int:
        options = {"rtsp_flags": "prefer_tcp", "tls_verify": "1"}
        if trusted := ssl.get_default_verify_paths().cafile:  # which follows SSL_CERT_FILE
            options["ca_file"] = trusted
        url, count = self._address.geturl(), 0
        with video_stream(url, options, (OPEN_SECONDS, READ_SECONDS)) as stream:
            # A video file comes as fast as it is read.
            is_file = self._address.scheme.startswith("http") and container_of(stream).duration
            for frame in decoded(stream):
                count += 1
                with self._changed:
                    self._newest.append(frame)
                    self._changed.notify()
                if self._closed.wait(1 / frame_rate(stream) if is_file else 0):
                    break
        return count

    def _why_silent(self, error: av.FFmpegError) -> str:
        """Never with the error's whole text, which shows the password."""
        # FFmpeg gives EIO both for an unknown host and for a bad certificate.
        if isinstance(error, OSError) and error.errno != errno.EIO:
            return f"cannot be reached: {error.strerror}"
        cause = "no answer" if isinstance(error, av.ExitError) else error.strerror
        certificate = "its certificate, " if self._address.scheme.endswith("s") else ""
        return f"gives no picture ({cause}): check {certificate}the URL, the user and the password"
