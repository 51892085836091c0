"""Cameras' URLs as people type them, and as a log may show them."""

import re
from itertools import groupby

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
_MISTYPED = re.compile(r"(?:\w+//)?(?=[^/\s]*:\S*@)")  # user:password@ after no proper scheme
# Cameras have dozens of names for a secret, in the path too, so only harmless ones are listed.
_HARMLESS = r"(?:action|camera|channel|fps|resolution|stream|subtype|topic|type)=[\w/.-]*(?:&|$)"
_SETTING = re.compile(rf"{_HARMLESS}|\w+=(?P<secret>.*?)(?=&\w+=|\Z)|\w+", re.IGNORECASE | re.S)


def is_url(text: str) -> bool:
    return _SCHEME.match(text.lstrip()) is not None


def without_password(text: str) -> str:
    """With *** for a URL's password, and for its settings that may be secret.

    People leave @ : / ? and # unescaped in passwords, so whatever could be one is hidden.
    """
    if not (scheme := _SCHEME.search(text) or _MISTYPED.match(text)):
        return text
    rest = text[scheme.end() :]
    login = rest.rpartition("@")[0]
    hidden = set(range(login.find(":") + 1, len(login)))  # a user's name alone may be a token
    for setting in _SETTING.finditer(rest):
        hidden.update(range(*setting.span("secret")))
    runs = groupby(range(len(rest)), hidden.__contains__)
    shown = ("***" if secret else "".join(rest[i] for i in run) for secret, run in runs)
    return text[: scheme.end()] + "".join(shown)
