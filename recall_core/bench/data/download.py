"""Fetching an archive, and carrying on where an interrupted fetch stopped."""

import hashlib
from http import HTTPStatus
from pathlib import Path

import requests
from filelock import FileLock, Timeout

from recall_core.arrays import Progress
from recall_core.atomic import PARTIAL_SUFFIX, make_folder
from recall_core.bench.data.sources import Archive
from recall_core.bench.data.unpack import CHUNK, unpack
from recall_core.errors import BusyError, DatasetError, LimitError

TIMEOUT_SECONDS = 30


def install(archive: Archive, folder: Path, progress: Progress, mirror: str | None = None) -> bool:
    """Fetch and unpack. Returns False if that had been done before."""
    done = folder / f".{archive.files[-1]}.unpacked"
    site = (mirror or archive.site).rstrip("/")
    try:
        make_folder(folder)
        with FileLock(folder / ".download.lock", timeout=0):
            if done.exists() and all((folder / n).exists() for n in done.read_text().splitlines()):
                return False
            for name in archive.files:
                if not (folder / name).exists():
                    _fetch(f"{site}/{name}", folder / name, archive.limit, progress)
            if archive.md5:
                _check(folder / archive.files[0], archive.md5)
            made = unpack([folder / name for name in archive.files], archive.limit, progress)
            done.write_text("\n".join(made))
    except Timeout as error:
        raise BusyError(f"another download into {folder} is running") from error
    except OSError as error:
        raise DatasetError(f"cannot write to {folder}: {error}") from error
    return True


def _fetch(address: str, path: Path, limit: int, progress: Progress) -> None:
    partial = path.with_name(path.name + PARTIAL_SUFFIX)
    have = partial.stat().st_size if partial.exists() else 0
    # Asking for the last byte again keeps the range valid even if nothing is missing.
    have = max(0, have - 1)
    headers = {"Range": f"bytes={have}-", "Accept-Encoding": "identity"}
    try:
        with requests.get(address, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as reply:
            reply.raise_for_status()
            if reply.status_code != HTTPStatus.PARTIAL_CONTENT:
                have = 0
            total = have + int(reply.headers.get("Content-Length", 0))
            with partial.open("ab") as file:
                file.truncate(have)
                for chunk in reply.iter_content(CHUNK):
                    have += len(chunk)
                    if max(have, total) > limit:
                        raise LimitError(f"{address} is larger than {limit} bytes")
                    file.write(chunk)
                    progress(f"{path.name} (kB)", have // 1000, max(have, total) // 1000)
    except requests.RequestException as error:
        cause = error.response.status_code if error.response is not None else type(error).__name__
        raise DatasetError(
            f"cannot download {address} ({cause}); run the command again to carry on, "
            f"or put the file into {path.parent} yourself"
        ) from error
    partial.replace(path)


def _check(path: Path, md5: str) -> None:
    digest = hashlib.md5()
    with path.open("rb") as file:
        while chunk := file.read(CHUNK):
            digest.update(chunk)
    if (found := digest.hexdigest()) != md5:
        raise DatasetError(f"{path} has the MD5 {found}, not {md5}; delete it and try again")
