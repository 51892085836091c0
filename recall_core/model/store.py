"""A model's folder: the current version, and how changes reach it."""

import logging
import socket
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import Timeout

from recall_core.arrays import Floats
from recall_core.atomic import PARTIAL_SUFFIX, write_atomically
from recall_core.errors import (
    BusyError,
    InvalidInputError,
    NothingToUndoError,
    RecallError,
    StoreError,
)
from recall_core.learners.registry import DEFAULT_METHOD, find_method
from recall_core.model.calibration import Calibration, calibrated
from recall_core.model.formats.model_file import (
    DamagedError,
    Earlier,
    checksum_of,
    decode,
    encode,
    holds,
    read_file,
)
from recall_core.model.journal.records import Author
from recall_core.model.journal.undo import undone
from recall_core.model.merging.merge import merged, replaced
from recall_core.model.merging.report import MergeReport
from recall_core.model.model import Model
from recall_core.model.restoring import restorable, restored
from recall_core.model.storage.cleanup import (
    OLD_THRESHOLD,
    delete,
    delete_old_backup,
    old_threshold,
)
from recall_core.model.storage.history import HistoryFolder
from recall_core.model.storage.lock import WriterLock
from recall_core.model.storage.writer_id import WriterIdFile
from recall_core.networks.backbones.catalogue import DEFAULT_BACKBONE
from recall_core.networks.backbones.folder import find_backbone
from recall_core.networks.backbones.record import Backbone
from recall_core.paths import user_path

MODEL_FILE = "model.safetensors"
HISTORY_LENGTH = 5
LOCK_WAIT_SECONDS = 5.0

log = logging.getLogger(__name__)


class ModelStore:
    """Each change is on the disk before it shows in `model`. Reading takes no lock."""

    model: Model
    problem = ""  # why `refresh` cannot load the file that is in place
    _content: bytes
    _listed: Sequence[Earlier] = ()  # the history, as the file lists it
    _history: Sequence[Earlier] = ()  # the part of that which the folder holds
    _looked_at: tuple[int, ...] = ()

    def __init__(self, folder: str | Path, first: Model | None = None, robot: str = "") -> None:
        """Where `folder` has no model, `first` stands in. Only a change or `save` writes it.

        `robot` is the name that new lessons carry; by default the host's.
        """
        self.folder = user_path(folder, StoreError)
        self._path = self.folder / MODEL_FILE
        self._writer_id, self._robot = WriterIdFile(self._path), robot or socket.gethostname()
        self._past = HistoryFolder(self.folder / "history")
        self._lock, self._thread_lock = WriterLock(self.folder), threading.Lock()
        if self._exists():
            self._load()
        elif any(self._past.files()):  # version 0 is empty; others a new model would push out
            raise StoreError(
                f"{self._path} is missing; {self._past.recovery_advice()}, "
                "or delete the folder to start anew"
            )
        elif first is None:
            raise StoreError(f"there is no model in {self.folder}; `recall teach` makes one")
        else:
            self.model = first.by(Author(robot=self._robot))
            self._content = encode(first, [])

    @classmethod
    def open(
        cls,
        folder: str | Path,
        backbone: str | Path | None = None,
        method: str | None = None,
        robot: str = "",
        default_backbone: str = "",
    ) -> "ModelStore":
        """Open or begin a model. `None` leaves the choice to the model, or else to the default."""
        chosen = find_method(DEFAULT_METHOD if method is None else method)
        default = default_backbone or DEFAULT_BACKBONE
        record = find_backbone(backbone or chosen.backbone or default)
        store = cls(folder, Model.empty(chosen.name, record.id, record.folder), robot)
        is_new_method = method not in (None, store.model.method)
        # A backbone that only came with the old method goes with it.
        came_with = find_method(store.model.method).backbone or default
        is_unused = not store.model.views and not store.history
        if backbone or (is_new_method and is_unused and store.model.backbone.name == came_with):
            store._use(record)
        if is_new_method:
            store.change(lambda model: _with_method(model, chosen.name))
        return store

    @property
    def content(self) -> bytes:
        """The model as its file has it."""
        return self._content

    @property
    def history(self) -> list[int]:
        """The versions that undo can return to, oldest first."""
        return [earlier.version for earlier in self._history]

    def save(self) -> None:
        """Create the model's file, unless there is one, and make sure that it holds all."""
        if not self._exists():
            with self._newest():
                write_atomically(self._path, self._content)
        elif self.model.threshold is not None and (self.folder / OLD_THRESHOLD).exists():
            with suppress(StoreError, BusyError), self._newest():  # a reader need not write
                self._commit(self.model, self._history)

    def refresh(self) -> None:
        """Load a file that was put in place from outside. It is cheap while there is none."""
        try:
            status = self._path.stat()
        except OSError:  # the next change writes it anew
            return
        if (seen := (status.st_ino, status.st_size, status.st_ctime_ns)) == self._looked_at:
            return
        with self._thread_lock:
            self._looked_at, self.problem = seen, ""
            try:
                self._reload()
            except (RecallError, OSError) as error:
                self.problem = f"{self._path} is not loaded, and the model stays as it was: {error}"
                log.warning("%s", self.problem)

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Keep other writers out, and report the disk's errors as ours."""
        try:
            with self._lock.held(LOCK_WAIT_SECONDS):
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
            return self._advance(edit(self.model))

    def set_threshold(self, threshold: float | None) -> Model:
        """None removes it. The one that the model has already makes no version."""
        with self._newest():
            changed = self.model.with_threshold(threshold)
            return self.model if threshold == self.model.threshold else self._advance(changed)

    def take(
        self, others: Sequence[Model], instead: bool = False, dry_run: bool = False
    ) -> MergeReport:
        """Merge `others` in, or take the one `instead` of ours. Nothing new makes no version."""

        def taken(model: Model) -> tuple[Model, MergeReport]:
            if not instead:
                changed, report = merged(model, others)
                return changed, replace(report, restorable=restorable(changed, others))
            changed, report = replaced(model, *others)
            # Most models have no threshold, and taking one must not lower this site's unseen.
            kept = model.threshold if changed.threshold is None else changed.threshold
            return changed.with_threshold(kept), report

        return self._take(taken, dry_run)

    def restore(self, backup: Model, names: Sequence[str], dry_run: bool = False) -> MergeReport:
        """Bring back what `backup` has of `names`, or with none given of all, and ours lacks."""
        return self._take(lambda model: restored(model, backup, names), dry_run)

    def calibrate(self, shown: Mapping[str, Floats], false_alarms: float) -> Calibration:
        with self._newest():
            changed, report = calibrated(self.model, shown, false_alarms)
            self._advance(changed)
            return report

    def erase(self) -> Model:
        """Forget everything, the undo history included."""
        with self._newest():
            delete_old_backup(self.folder)  # first, or a crash could leave it for good
            return self._commit(self.model.emptied(), [])

    def undo(self, steps: int = 1) -> Model:
        if steps < 1:
            raise InvalidInputError(f"the number of changes to undo must be positive, not {steps}")
        with self._newest():
            if not self.history:
                raise NothingToUndoError("there is nothing to undo")
            if steps > len(self.history):
                raise NothingToUndoError(f"the history holds only {len(self.history)} change(s)")
            model = self.model
            for earlier in reversed(self._history[-steps:]):
                model = _one_step_back(model, self._past.model(earlier))
            return self._commit(model, self._history[:-steps])

    def _take(
        self, taken: Callable[[Model], tuple[Model, MergeReport]], dry_run: bool
    ) -> MergeReport:
        if dry_run:
            self.refresh()
            return taken(self.model)[1]
        with self._newest():
            changed, report = taken(self.model)
            if report.changed:
                self._advance(changed)
        self.save()
        return report

    def _use(self, backbone: Backbone) -> None:
        """Only what a model has learned ties it to a backbone."""

        def is_free() -> bool:
            past = map(self._past.model, reversed(self._history))
            return not self.model.views and not any(model.views for model in past)

        if backbone.id != self.model.backbone and is_free():
            with self._newest():
                if is_free():
                    self.model = replace(self.model, backbone_folder=backbone.folder)
                    self._commit(replace(self.model, backbone=backbone.id).emptied(), [])
        self.model.backbone.require(backbone.id)
        self.model = replace(self.model, backbone_folder=backbone.folder)

    @contextmanager
    def _newest(self) -> Iterator[None]:
        """Lock, and pick up what another process has saved, so that no update is lost."""
        with self._thread_lock, self.reserved():
            # A file deleted or damaged under a running learner is written anew from memory.
            try:
                self._reload()
            except DamagedError:
                if any(version >= self.model.version for version in self._past.files()):
                    raise  # another writer has been here
                log.warning("%s is damaged, and is written anew from memory", self._path)
                write_atomically(self._path, self._content)
            for folder in (self.folder, self._past.folder):  # these may be what fills the disk
                delete(list(folder.glob(f".*{PARTIAL_SUFFIX}")))
            self._history = self._past.present(self._listed, self._path)
            yield

    def _advance(self, changed: Model) -> Model:
        write_atomically(self._past.path(self.model.version), self._content)
        last = Earlier(self.model.version, checksum_of(self._content), self.model.threshold)
        return self._commit(changed, [*self._history, last][-HISTORY_LENGTH:])

    def _commit(self, changed: Model, history: Sequence[Earlier]) -> Model:
        now = self.model  # an undo does not take back where the backbone is
        model = replace(changed, version=now.version + 1, backbone_folder=now.backbone_folder)
        if model.journal:  # an emptied or replaced model has a new writer, but the same robot
            model = model.by(replace(model.journal.author, robot=self._robot))
        content = encode(model, history)
        try:
            write_atomically(self._path, content)
        except OSError:
            with suppress(OSError):  # it may have failed only after the rename
                if holds(self._path, content):
                    write_atomically(self._path, self._content)
            raise
        self.model, self._content, self._listed, self._history = model, content, history, history
        self._writer_id.write(model.journal)
        outdated = [path for old, path in self._past.files().items() if old not in self.history]
        delete([*outdated, *self.folder.glob(OLD_THRESHOLD)])
        return model

    def _reload(self) -> None:
        if self._path.exists() and not holds(self._path, self._content):
            had = checksum_of(self._content)
            self._load(self.model)
            follows = any(earlier.sha256 == had for earlier in self._listed)
            log.log(
                logging.INFO if follows else logging.WARNING,
                "%s has changed from outside, and is loaded: version %d, with %d categories",
                *(self._path, self.model.version, len(self.model.views)),
            )

    def _load(self, held: Model | None = None) -> None:
        """`held` is the model whose backbone this store's user has loaded."""
        content = read_file(self._path)
        try:
            model, history = decode(content, self._path)
        except DamagedError as error:
            raise DamagedError(f"{error}; {self._past.recovery_advice()}") from error
        if held:
            model.backbone.require(held.backbone)
            model = replace(model, backbone_folder=held.backbone_folder or model.backbone_folder)
        if model.threshold is None and (taken := old_threshold(self.folder)) is not None:
            model = model.with_threshold(taken)
            history = [e if e.sha256 else e._replace(threshold=taken) for e in history]
        self._listed, self._history = history, self._past.present(history, self._path)
        self.model, self._content = model.by(Author(self._writer_id.read(), self._robot)), content

    def _exists(self) -> bool:
        try:
            return self._path.exists()
        except OSError as error:
            raise StoreError(f"cannot open {self.folder}: {error.strerror}") from error


def read_model(source: str | Path) -> Model:
    """From its folder, or from its file under any name."""
    path = user_path(source, StoreError)
    with suppress(OSError):  # the store names the cause
        if path.is_file():
            return decode(read_file(path), path)[0]
    return ModelStore(path).model


def _one_step_back(now: Model, before: Model) -> Model:
    if now.journal is None or before.journal is None:
        return before
    return before.following(undone(now.journal, before.journal))


def _with_method(model: Model, method: str) -> Model:
    if model.views:
        raise InvalidInputError(
            f"the model was taught with {model.method}, not {method}; "
            "leave the method out, or use another folder"
        )
    return replace(model, method=method).emptied()
