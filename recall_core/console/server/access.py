"""Who gets in: by the name that they call us, the page that they come from, and the secret."""

import ipaddress
import logging
import os
import re
import secrets
import socket
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from recall_core.errors import InvalidInputError
from recall_core.paths import user_path

SECRET = r"[A-Za-z0-9_-]{16,200}"  # what a link and a WebSocket's protocol carry as it is

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Access:
    secret: str = field(repr=False)
    url: str = ""  # the page's origin under another name, or behind a proxy
    view_only: bool = False

    @classmethod
    def of(cls, address: str, url: str, secret_file: str, view_only: bool) -> "Access":
        """Loopback demands the secret too, as it admits every user of the computer."""
        try:
            ipaddress.ip_address(address)
        except ValueError:
            raise InvalidInputError(
                f"console_address must be an IP address, such as 0.0.0.0, not {address!r}"
            ) from None
        origin = _origin(url) if url else ""
        return cls(_kept_secret(user_path(secret_file)), origin, view_only)

    def knows_host(self, host: str) -> bool:
        """Another site can point its own name at this computer, but never a bare address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        with suppress(ValueError):
            return bool(ipaddress.ip_address(name))
        own = socket.gethostname().lower()
        return name in ("localhost", own, f"{own}.local", urlsplit(self.url).hostname)

    def is_own_origin(self, origin: str, scheme: str, host: str) -> bool:
        return bool(origin) and origin.lower() in (f"{scheme}://{host}".lower(), self.url)

    def admits(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(errors="replace"), self.secret.encode())


def _origin(url: str) -> str:
    """As a browser writes it."""
    parts = re.fullmatch(r"(https?)://([\w.-]+|\[[0-9a-f:]+\])(:\d+)?/?", url.strip().lower())
    if not parts:
        raise InvalidInputError("console_url must be like https://robot.example.org, with no path")
    scheme, host, port = parts.groups("")
    return f"{scheme}://{host}{'' if port == {'http': ':80', 'https': ':443'}[scheme] else port}"


def _kept_secret(path: Path) -> str:
    """In a file, so that open pages and printed codes outlast a restart."""
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
                print(secrets.token_urlsafe(18), file=file)
        if path.stat().st_mode & 0o004:
            log.warning("every user of this computer can read %s; run chmod 600 on it", path)
    except OSError as error:
        raise InvalidInputError(f"cannot keep the secret in {path}: {error.strerror}") from error
    return read_secret(path)


def read_secret(path: Path) -> str:
    try:
        secret = path.read_text(errors="replace").strip()
    except OSError as error:
        raise InvalidInputError(f"cannot read the secret in {path}: {error.strerror}") from error
    if not re.fullmatch(SECRET, secret):
        raise InvalidInputError(
            f"{path} must hold 16 to 200 letters, digits, - or _; delete it to get a new secret"
        )
    return secret
