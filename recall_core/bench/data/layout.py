"""Finding a dataset's files, and saying what is wrong with them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from recall_core.errors import DatasetError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Layout:
    data: Path
    advice: str  # where to get the files

    def find(self, documented: str) -> Path | None:
        """In any letter case. `data` may also be one of the folders on the way."""
        parts = PurePosixPath(documented).parts
        found = (find_below(self.data, parts[skipped:]) for skipped in range(len(parts)))
        return next((path for path in found if path), None)

    def require(self, documented: str) -> Path:
        if path := self.find(documented):
            return path
        raise DatasetError(f"{documented} is not in {self.data}; {self.advice}")

    def wrong(self, path: Path, problem: str) -> DatasetError:
        return DatasetError(f"{path} {problem}; {self.advice}")

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        """Blames `path` for what goes wrong while its content is taken apart."""
        try:
            yield
        except (OSError, LookupError, TypeError, ValueError) as error:
            raise self.wrong(path, f"is not in the documented format ({error!r})") from error


def find_below(folder: Path, parts: tuple[str, ...]) -> Path | None:
    if (exact := folder.joinpath(*parts)).exists():
        return exact
    if parts and folder.is_dir():
        for child in sorted(folder.iterdir()):
            if child.name.casefold() == parts[0].casefold():
                return find_below(child, parts[1:])
    return None


def listed_lines(path: Path) -> list[str]:
    lines = path.read_text(encoding="utf-8-sig").replace("\\", "/").splitlines()
    return [line.strip() for line in lines if line.strip()]


def expect(what: str, found: object, published: object) -> None:
    """For a difference that the benchmark can live with."""
    if found != published:
        log.warning("%s: found %s, but the published dataset has %s", what, found, published)
