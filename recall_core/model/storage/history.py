"""A model's earlier versions, one file each."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from recall_core.errors import LimitError, StoreError
from recall_core.model.formats.model_file import Earlier, checksum_in, decode, read_file
from recall_core.model.model import Model
from recall_core.model.storage.descent import is_parent


class HistoryFolder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, version: int) -> Path:
        return self.folder / f"{version}.safetensors"

    def files(self) -> dict[int, Path]:
        found = self.folder.glob("*.safetensors")
        return {int(path.stem): path for path in found if path.stem.isdecimal()}

    def model(self, earlier: Earlier) -> Model:
        path = self.path(earlier.version)
        return decode(read_file(path), path)[0].with_threshold(earlier.threshold)

    def present(self, listed: Sequence[Earlier], model_file: Path) -> list[Earlier]:
        """The newest that a model's file lists, back to the first that is missing or not its own.

        Copies of a model share its id and count their versions alike, so neither tells.
        """
        found: list[Earlier] = []
        child = model_file
        for earlier in reversed(listed):
            path = self.path(earlier.version)
            checksum = checksum_in(path)
            if earlier.sha256:
                is_own = checksum == earlier.sha256
            else:
                is_own = is_parent(path, child, model_file.parent)
            if not is_own:
                break
            found.insert(0, earlier._replace(sha256=checksum))
            child = path
        return found

    def recovery_advice(self) -> str:
        """Advice for a model whose current file is lost."""
        for version, path in sorted(self.files().items(), reverse=True):
            with suppress(StoreError, LimitError):
                decode(read_file(path), path)
                return f"the last good version is {version}: copy {path} over it"
        return "restore it from a backup"
