"""Paths as users type them."""

import ctypes
import errno
from pathlib import Path

from recall_core.errors import InvalidInputError, RecallError

# As in config/recall.yaml and config/resnet50.yaml.
DEFAULT_MODEL_DIR = "~/.local/share/recall_ros/model-find"
RESNET50_MODEL_DIR = "~/.local/share/recall_ros/model"
MFD_CLOEXEC = 1
SHOWN_LETTERS = 200


def user_path(given: str | Path, error: type[RecallError] = InvalidInputError) -> Path:
    """With `~` expanded. It need not exist, but one that never could raises `error`."""
    shown = shortened(given)
    try:
        path = Path(given).expanduser()
    except RuntimeError:
        raise error(
            f"cannot use {shown}: {shortened(Path(given).parts[0])} is no user's home"
        ) from None
    try:
        path.stat()
    except ValueError as cause:  # a null byte
        raise error(f"cannot use {shown!r}: {cause}") from None
    except OSError as cause:
        if cause.errno in (errno.ELOOP, errno.ENAMETOOLONG):
            raise error(f"cannot use {shown}: {cause.strerror}") from None
    return path


def shortened(path: object) -> str:
    text = str(path)
    return text if len(text) <= SHOWN_LETTERS else f"{text[:SHOWN_LETTERS]}..."


def in_memory(content: bytes) -> Path:
    """For a library that reads only from a path. It lasts as long as this process."""
    descriptor = ctypes.CDLL(None).memfd_create(b"recall", MFD_CLOEXEC)  # conda's `os` lacks it
    (path := Path(f"/proc/self/fd/{descriptor}")).write_bytes(content)
    return path
