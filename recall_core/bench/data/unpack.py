"""Unpacking an archive into plain files beside it, all or nothing."""

import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from stream_unzip import UnzipError, stream_unzip

from recall_core.arrays import Progress
from recall_core.errors import DatasetError, LimitError

CHUNK = 1 << 16
SPLIT_MARK = b"PK\x07\x08"
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, UnzipError, zlib.error, EOFError)

Members = Iterator[tuple[str, Iterable[bytes]]]


def unpack(parts: list[Path], limit: int, progress: Progress) -> list[str]:
    """Returns the names that it made."""
    archive, folder = parts[-1], parts[-1].parent
    staging = folder / ".unpacking"
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        _write(parts, staging, limit, progress)
        made = sorted(path.name for path in staging.iterdir())
        if taken := [name for name in made if (folder / name).exists()]:
            raise DatasetError(f"{folder / taken[0]} exists; move it away to unpack {archive.name}")
        for name in made:
            (staging / name).rename(folder / name)
    except DAMAGE as error:
        raise DatasetError(f"{archive} is damaged ({error!r}); delete it and try again") from error
    finally:
        shutil.rmtree(staging)
    return made


def _write(parts: list[Path], staging: Path, limit: int, progress: Progress) -> None:
    archive, written = parts[-1], 0
    stage, packed = f"unpacking {archive.name} (kB)", sum(p.stat().st_size for p in parts)
    for name, chunks in _members(parts):
        inside = PurePosixPath(name)
        if inside.is_absolute() or ".." in inside.parts:
            raise DatasetError(f"{archive} holds {name!r}, which leads out of its folder")
        (staging / inside).parent.mkdir(parents=True, exist_ok=True)
        with (staging / inside).open("wb") as file:
            for chunk in chunks:
                written += len(chunk)
                if written > limit:
                    raise LimitError(f"{archive} unpacks to more than {limit} bytes")
                file.write(chunk)
        progress(stage, written // 1000, max(written, packed) // 1000)


def _members(parts: list[Path]) -> Members:
    """Files only, so that no link or device is ever made."""
    if len(parts) > 1:  # zipfile cannot read a split archive
        for name, _, chunks in stream_unzip(_joined(parts)):
            if name.endswith(b"/"):
                list(chunks)
            else:
                yield name.decode(errors="surrogateescape"), chunks
    elif parts[0].suffix == ".zip":
        with zipfile.ZipFile(parts[0]) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    with zipped.open(entry) as opened:
                        yield entry.filename, _chunks(opened)
    else:
        with tarfile.open(parts[0]) as tar:
            for member in tar:
                if member.isfile() and (file := tar.extractfile(member)):
                    yield member.name, _chunks(file)


def _joined(parts: list[Path]) -> Iterator[bytes]:
    for number, part in enumerate(parts):
        with part.open("rb") as file:
            if number == 0:
                yield file.read(len(SPLIT_MARK)).removeprefix(SPLIT_MARK)
            yield from _chunks(file)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, CHUNK), b"")
