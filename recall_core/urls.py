"""Cameras' URLs as people type them, and as a log may show them."""

import re
from contextlib import suppress
from urllib.parse import urlsplit

HIDDEN = "(hidden URL)"


def is_url(text: str) -> bool:
    return re.match(r"\s*[a-z][a-z0-9+.-]*://", text, re.IGNORECASE) is not None


def without_password(text: str) -> str:
    """Of a URL only the scheme, host and port: cameras take secrets in the path and query too."""
    may_have_login = (":" in text and "@" in text) or re.search(r"\?\w+=", text)
    if "://" not in text and (text.startswith("/") or not may_have_login):
        return text
    with suppress(ValueError):
        url = urlsplit(text.strip())
        host = url.netloc.rpartition("@")[2]
        # After an unescaped / ? or # in a password, a piece of it would pass for the host.
        whole_login = text.count("@") == url.netloc.count("@")
        if url.scheme and whole_login and url.port != 0 and re.fullmatch(r"[\w.:\[\]-]+", host):
            return f"{url.scheme}://{host}"
    return HIDDEN
