"""Category names are text, and nothing else."""

import unicodedata
from collections.abc import Iterable

from recall_core.errors import InvalidNameError

MAX_NAME_LENGTH = 200


def clean_name(name: str) -> str:
    """Names that differ only in Unicode form or outer spaces are one name."""
    if not isinstance(name, str):
        raise InvalidNameError(f"a category name must be text, not {type(name).__name__}")
    cleaned = unicodedata.normalize("NFC", name).strip()
    if not cleaned:
        raise InvalidNameError("a category name cannot be empty")
    if len(cleaned) > MAX_NAME_LENGTH:
        raise InvalidNameError(f"a category name has at most {MAX_NAME_LENGTH} characters")
    if any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") for letter in cleaned):
        raise InvalidNameError(f"the name {cleaned!r} has a control character or is not UTF-8")
    return cleaned


def clean_names(names: Iterable[str]) -> list[str]:
    """At least one name, and each only once."""
    cleaned: dict[str, None] = {}
    for name in map(clean_name, names):
        if name in cleaned:
            raise InvalidNameError(f"the name {name!r} is given twice")
        cleaned[name] = None
    if not cleaned:
        raise InvalidNameError("give at least one category name")
    return list(cleaned)
