"""A model's earlier versions, one file each."""

from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from recall_core.errors import LimitError, StoreError
from recall_core.model.formats.model_file import decode, model_id_in, read_file


class HistoryFolder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, version: int) -> Path:
        return self.folder / f"{version}.safetensors"

    def files(self) -> dict[int, Path]:
        found = self.folder.glob("*.safetensors")
        return {int(path.stem): path for path in found if path.stem.isdecimal()}

    def present(self, model_id: str, versions: list[int]) -> list[int]:
        """The newest of `versions`, back to the first that is missing or another model's."""
        newest = takewhile(lambda old: model_id_in(self.path(old)) == model_id, reversed(versions))
        return sorted(newest)

    def recovery_advice(self) -> str:
        """Advice for a model whose current file is lost."""
        for version, path in sorted(self.files().items(), reverse=True):
            with suppress(StoreError, LimitError):
                decode(read_file(path), path)
                return f"the last good version is {version}: copy {path} over it"
        return "restore it from a backup"
