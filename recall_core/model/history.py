"""A model's earlier versions, one file each."""

from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from recall_core.errors import LimitError, StoreError
from recall_core.model.formats.model_file import decode, model_id_in, read_file

REMEMBERED_FILES = 8


class HistoryFolder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # A large model's header is slow to read, and each change asks for all of them.
        self._id_in = lru_cache(REMEMBERED_FILES)(lambda path, *_: model_id_in(path))

    def path(self, version: int) -> Path:
        return self.folder / f"{version}.safetensors"

    def files(self) -> dict[int, Path]:
        found = self.folder.glob("*.safetensors")
        return {int(path.stem): path for path in found if path.stem.isdecimal()}

    def present(self, model_id: str, versions: list[int]) -> list[int]:
        """The newest of `versions`, back to the first that is missing or another model's."""
        newest = takewhile(lambda old: self._model_id(old) == model_id, reversed(versions))
        return sorted(newest)

    def way_back(self) -> str:
        """Advice for a model whose current file is lost."""
        for version, path in sorted(self.files().items(), reverse=True):
            with suppress(StoreError, LimitError):
                decode(read_file(path), path)
                return f"the last good version is {version}: copy {path} over it"
        return "restore it from a backup"

    def _model_id(self, version: int) -> str | None:
        with suppress(OSError):
            status = (path := self.path(version)).stat()
            return self._id_in(path, status.st_ino, status.st_ctime_ns, status.st_size)
        return None
