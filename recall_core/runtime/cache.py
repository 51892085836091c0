"""Networks on the disk, each beside its checksum: built once, and checked before every use."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from recall_core.atomic import make_folder, write_atomically
from recall_core.errors import BackboneError


def cache_folder() -> Path:
    try:
        return user_cache_path("recall_ros")
    except RuntimeError:  # as under `docker run --user`
        raise BackboneError("this user has no home for the cache; set XDG_CACHE_HOME") from None


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def checksum_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")


def write_checked(path: Path, content: bytes, made_from: str = "") -> None:
    """The checksum is in the form of `sha256sum`, with `made_from` as a comment."""
    line = f"{hashlib.sha256(content).hexdigest()}  {path.name}\n"
    write_atomically(path, content)
    write_atomically(checksum_file(path), f"{line}#{made_from}\n".encode())


def is_intact(path: Path, made_from: str = "") -> bool:
    try:
        noted = checksum_file(path).read_bytes().lower()
        return digest(path).encode() in noted and made_from.encode() in noted
    except FileNotFoundError:
        return False


def cached(path: Path, build: Callable[[], bytes], made_from: str = "") -> Path:
    """`path`, built anew if it is absent, damaged, or made from something else."""
    if is_intact(path, made_from):
        return path
    make_folder(path.parent)
    with FileLock(path.with_name(".lock")):
        if not is_intact(path, made_from):
            write_checked(path, build(), made_from)
    return path
