"""A model's folder: the current version, the undo history and the writer's lock."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from recall_core.atomic import PARTIAL_SUFFIX, make_folder, sync_folder, write_atomically
from recall_core.backbones.folder import find_spec
from recall_core.backbones.record import DEFAULT_BACKBONE, RESNET50
from recall_core.errors import (
    BusyError,
    InvalidInputError,
    LimitError,
    NothingToUndoError,
    StoreError,
    check_choice,
)
from recall_core.learners.registry import DEFAULT_METHOD, METHODS
from recall_core.model.formats.model_file import DamagedError, check_size, decode, encode
from recall_core.model.model import Model

MODEL_FILE = "model.safetensors"
HISTORY_LENGTH = 5
LOCK_WAIT_SECONDS = 5.0

log = logging.getLogger(__name__)


class ModelStore:
    """Each change is on the disk before it shows in `model`. Reading takes no lock."""

    model: Model
    history: list[int]  # the versions that undo can return to, oldest first
    _content: bytes

    def __init__(self, folder: str | Path, first: Model | None = None) -> None:
        """Open the model in `folder`. Where there is none, `first` is saved as that model."""
        self.folder = Path(folder).expanduser()
        self._path = self.folder / MODEL_FILE
        self._lock = FileLock(self.folder / ".lock", LOCK_WAIT_SECONDS, thread_local=False)
        self._thread_lock = threading.Lock()
        if first is not None and not self._exists():
            with self.reserved():
                if not self._exists():
                    self._require_no_history()
                    write_atomically(self._path, encode(first, []))
        self._load()

    @classmethod
    def open(
        cls, folder: str | Path, backbone: str | Path | None = None, method: str | None = None
    ) -> "ModelStore":
        """Open or create. `None` leaves the choice to the model, or else to the default."""
        if method is not None:
            check_choice("method", method, METHODS)
        # The paper's variants are tuned for the paper's features.
        default = DEFAULT_BACKBONE if method in (None, DEFAULT_METHOD) else RESNET50.name
        backbone_id = find_spec(backbone or default).id
        store = cls(folder, Model.empty(method or DEFAULT_METHOD, backbone_id))
        if backbone:
            store.model.backbone.require(backbone_id)
        if method not in (None, store.model.method):
            store.change(lambda model: _with_method(model, str(method)))
        return store

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Keep other writers out, and report the disk's errors as ours."""
        try:
            make_folder(self.folder)
            with self._lock:
                yield
        except Timeout as error:
            raise BusyError(
                f"another process is changing the model in {self.folder}; "
                "if it is a learner node, use its services or stop it first"
            ) from error
        except OSError as error:
            raise StoreError(f"cannot write the model in {self.folder}: {error}") from error

    def change(self, edit: Callable[[Model], Model]) -> Model:
        with self._newest():
            changed = edit(self.model)
            write_atomically(self._past(self.model.version), self._content)
            return self._commit(changed, [*self.history, self.model.version][-HISTORY_LENGTH:])

    def erase(self) -> Model:
        """Forget everything, the undo history included."""
        with self._newest():
            return self._commit(self.model.emptied(), [])

    def undo(self, steps: int = 1) -> Model:
        if steps < 1:
            raise InvalidInputError(f"the number of changes to undo must be positive, not {steps}")
        with self._newest():
            if not self.history:
                raise NothingToUndoError("there is nothing to undo")
            if steps > len(self.history):
                raise NothingToUndoError(f"the history holds only {len(self.history)} change(s)")
            path = self._past(self.history[-steps])
            earlier, _ = decode(_read(path), path)
            if earlier.id != self.model.id:
                raise StoreError(f"{path} belongs to another model")
            return self._commit(earlier, self.history[:-steps])

    @contextmanager
    def _newest(self) -> Iterator[None]:
        """Lock, and pick up what another process has saved, so that no update is lost."""
        with self._thread_lock, self.reserved():
            # A file deleted or damaged under a running learner is written anew from memory.
            try:
                if self._path.exists() and _read(self._path) != self._content:
                    self._load()
            except DamagedError:
                if any(int(path.stem) >= self.model.version for path in self._past_files()):
                    raise  # another writer has been here
                log.warning("%s is damaged, and is written anew from memory", self._path)
                write_atomically(self._path, self._content)
            self._delete(self._partial_files())  # a crash's leftovers may be what fills the disk
            yield

    def _commit(self, changed: Model, history: list[int]) -> Model:
        model = replace(changed, version=self.model.version + 1)
        content = encode(model, history)
        try:
            write_atomically(self._path, content)
        except OSError:
            with suppress(OSError, StoreError):  # it may have failed only after the rename
                if _read(self._path) == content:
                    write_atomically(self._path, self._content)
            raise
        self.model, self.history, self._content = model, history, content
        self._delete([path for path in self._past_files() if int(path.stem) not in history])
        return model

    def _delete(self, leftovers: list[Path]) -> None:
        try:
            for path in leftovers:
                path.unlink()
            for folder in {path.parent for path in leftovers}:
                sync_folder(folder)
        except OSError as error:
            log.warning("old versions of the model remain: %s", error)

    def _require_no_history(self) -> None:
        """A new model would push out what is left of the old one."""
        if self._past_files():
            raise StoreError(
                f"{self._path} is missing; {self._way_back()}, or delete the folder to start anew"
            )

    def _load(self) -> None:
        if not self._exists():
            self._require_no_history()
            raise StoreError(f"there is no model in {self.folder}; `recall teach` makes one")
        content = _read(self._path)
        try:
            self.model, self.history = decode(content, self._path)
        except DamagedError as error:
            raise DamagedError(f"{error}; {self._way_back()}") from error
        self._content = content

    def _way_back(self) -> str:
        for path in sorted(self._past_files(), key=lambda path: -int(path.stem)):
            try:
                decode(_read(path), path)
            except (StoreError, LimitError):
                continue
            return f"the last good version is {path.stem}: copy {path} over it"
        return "restore it from a backup"

    def _exists(self) -> bool:
        try:
            return self._path.exists()
        except OSError as error:
            raise StoreError(f"cannot open {self.folder}: {error.strerror}") from error

    def _past(self, version: int) -> Path:
        return self.folder / "history" / f"{version}.safetensors"

    def _past_files(self) -> list[Path]:
        return [path for path in self.folder.glob("history/*.safetensors") if path.stem.isdecimal()]

    def _partial_files(self) -> list[Path]:
        folders = (self.folder, self.folder / "history")
        return [path for folder in folders for path in folder.glob(f".*{PARTIAL_SUFFIX}")]


def _read(path: Path) -> bytes:
    try:
        check_size(path.stat().st_size, str(path))
        return path.read_bytes()
    except OSError as error:
        raise StoreError(f"cannot read {path}: {error.strerror}") from error


def _with_method(model: Model, method: str) -> Model:
    if model.views:
        raise InvalidInputError(
            f"the model was taught with {model.method}, not {method}; "
            "leave the method out, or use another folder"
        )
    return replace(model, method=method).emptied()
