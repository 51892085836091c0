"""Everything that changes a running robot's model, one call at a time."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NoReturn

from recall_core.arrays import Progress, no_progress
from recall_core.errors import BusyError, DoubtfulError, TooFewViewsError, UnsupportedError
from recall_core.model.calibration import Calibration
from recall_core.model.corrections import deniable, ruled_out
from recall_core.model.formats.model_file import decode
from recall_core.model.merging.report import MergeReport
from recall_core.model.model import Model
from recall_core.model.store import ModelStore
from recall_core.model.views import Views
from recall_core.names import clean_name, warn_of_spellings
from recall_core.teaching.lesson import Lesson, describe_lessons
from recall_core.teaching.preview import Preview, preview
from recall_core.teaching.staging import Staging
from recall_core.teaching.uploads import Uploads

# Gets the views, given a sample of those that their name has already.
Gather = Callable[[Views | None, Progress], Views]


@dataclass(frozen=True)
class Taught:
    version: int
    lessons: list[Lesson]
    sequence: dict[str, Views]
    staged: bool
    ids: Mapping[str, str]  # of the new lessons, by name; none if the method keeps no lessons

    def __str__(self) -> str:
        when = "staged earlier, " if self.staged else ""
        kept = {name: f", as lesson {key}" for name, key in self.ids.items()}
        return "; ".join(
            f"{lesson} ({when}from {_sources(self.sequence[lesson.name])})"
            + kept.get(lesson.name, "")
            for lesson in self.lessons
        )


class Teacher:
    """Any thread may call it. While one call runs, others are refused with `BusyError`."""

    def __init__(
        self,
        store: ModelStore,
        changed: Callable[[], None] = lambda: None,
        check_stopped: Callable[[], None] = lambda: None,
    ) -> None:
        """`changed` hears of each change, in order. `check_stopped` raises to end a call."""
        self.store, self.staging, self.busy = store, Staging(), False
        self._uploads = Uploads()
        self._changed, self._check_stopped = changed, check_stopped
        self._guard = threading.Lock()

    def learn(
        self,
        names: Iterable[str],
        gather: Gather,
        progress: Progress = no_progress,
        careful: bool = False,
    ) -> Taught:
        """Learn the views staged for `names`. For one name without any, `gather` them.

        If `careful`, doubtful views are refused and stay staged, and the same call confirms them.
        """
        with self._alone():
            cleaned, progress = self.store.model.teachable(names), self._stoppable(progress)
            if len(cleaned) == 1 and self.staging.sample(cleaned[0]) is None:
                sequence = {cleaned[0]: gather(None, progress)}
                if careful and (doubts := doubts_of(self.store.model, sequence)):
                    self.staging.add(cleaned[0], sequence[cleaned[0]])
                    self._refuse(self.staging, cleaned, doubts)
                return self._commit(sequence, progress)
            taught = self._commit(self._trusted(self.staging, cleaned, careful), progress, True)
            self.staging.clear(cleaned)
            return taught

    def preview(self, names: Iterable[str], upload_id: str = "") -> list[Preview]:
        """Of the views staged or uploaded for `names`, or with none given of all. They stay."""
        with self._alone():
            source = self._uploads.get(upload_id) if upload_id else self.staging
            if not (cleaned := list(map(clean_name, names)) or list(source.counts())):
                raise TooFewViewsError("no views are staged; first call add_views")
            return preview(self.store.model, source.sequence(cleaned))

    def rule_out(self, category: str, gather: Gather, upload_id: str = "") -> tuple[Model, Views]:
        """A "not this", from all views of an upload, which is then gone, or else `gather` them."""
        with self._alone():
            name = deniable(self.store.model, category)
            if upload_id:
                upload = self._uploads.take(upload_id)
                views = Views.joined([*upload.sequence(list(upload.counts())).values()])
            else:
                views = gather(None, self._stoppable(no_progress))
            self._check_stopped()
            return self.store.change(lambda model: ruled_out(model, views, name)), views

    def stage(
        self, name: str, expected: int, gather: Gather, progress: Progress = no_progress
    ) -> tuple[Views, int]:
        """The new views, and how many `name` now has."""
        with self._alone():
            return self._add(self.staging, name, expected, gather, progress)

    def clear(self, names: Iterable[str]) -> int:
        """Drop the staged views of `names`, or with none given all. Return how many there were."""
        with self._alone():
            return self.staging.clear(list(map(clean_name, names)) or None)

    def upload(self, upload_id: str, name: str, expected: int, gather: Gather) -> tuple[str, int]:
        """Like `stage`, but apart from all other views. An empty id begins an upload.

        Returns its id, and how many views `name` has in it. If this fails, all of it is dropped.
        """
        with self._alone():
            upload = self._uploads.take(upload_id) if upload_id else Staging()
            _, count = self._add(upload, name, expected, gather, no_progress)
            return self._uploads.keep(upload_id, upload), count

    def clear_upload(self, upload_id: str) -> None:
        """Even while another call runs. An upload that has ended is no error."""
        self._uploads.drop(upload_id)

    def learn_upload(self, upload_id: str, careful: bool = False) -> Taught:
        """As one sequence. Learned or not, the upload is then gone, unless it was doubted."""
        with self._alone():
            upload = self._uploads.take(upload_id)
            try:
                sequence = self._trusted(upload, list(upload.counts()), careful)
            except DoubtfulError:
                self._uploads.keep(upload_id, upload)
                raise
            return self._commit(sequence, self._stoppable(no_progress))

    def calibrate(self, upload_id: str, false_alarms: float) -> tuple[int, Calibration]:
        """On an upload, or else on all staged views; they are then gone. With the new version."""
        with self._alone():
            source = self._uploads.take(upload_id) if upload_id else self.staging
            views = source.sequence(list(source.counts()))
            if not views:
                raise TooFewViewsError("no views are staged; first call add_views for each thing")
            self._check_stopped()
            report = self.store.calibrate({n: v.features for n, v in views.items()}, false_alarms)
            source.clear()
            return self.store.model.version, report

    def change(self, edit: Callable[[Model], Model]) -> Model:
        with self._alone():
            return self.store.change(edit)

    def take(
        self, content: bytes, instead: bool, dry_run: bool, method: str = ""
    ) -> tuple[int, MergeReport]:
        """Merge in another model's file, or take it `instead`. With the version that follows.

        `method` is the one that the learner is told to open its model with, if any.
        """
        with self._alone():
            other = decode(content, "the model that was sent")[0]
            if method not in ("", other.method):
                raise UnsupportedError(
                    f"the model is one of {other.method}, and the learner's `method` is {method}"
                )
            self._check_stopped()
            report = self.store.take([other], instead, dry_run)
            return self.store.model.version, report

    def forget_all(self) -> Model:
        with self._alone():
            erased = self.store.erase()
            self.drop_views()
            return erased

    def undo(self, steps: int) -> Model:
        with self._alone():
            return self.store.undo(steps)

    def expire(self, lifetime: float) -> int:
        """Drop what has waited too long, but never under a call. Return the staged views lost."""
        with self._guard:
            if self.busy:
                return 0
            self._uploads.expire(lifetime)
            if dropped := self.staging.clear() if self.staging.expired(lifetime) else 0:
                self._changed()
            return dropped

    def drop_views(self) -> None:
        self.staging.clear()
        self._uploads.clear()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with self._guard:
            if self.busy:
                raise BusyError("the learner is busy with another call; try again when it ends")
            self.busy = True
        try:
            yield
            self._changed()
        finally:
            self.busy = False

    def _add(
        self, staging: Staging, name: str, expected: int, gather: Gather, progress: Progress
    ) -> tuple[Views, int]:
        name = clean_name(name)
        staging.check_room(expected)
        views = gather(staging.sample(name), self._stoppable(progress))
        return views, staging.add(name, views)

    def _trusted(self, staging: Staging, names: list[str], careful: bool) -> dict[str, Views]:
        sequence = staging.sequence(names)
        wary = careful and not staging.were_doubted(names)
        if wary and (doubts := doubts_of(self.store.model, sequence)):
            self._refuse(staging, names, doubts)
        return sequence

    def _refuse(self, staging: Staging, names: list[str], doubts: str) -> NoReturn:
        staging.doubt(names)
        self._changed()
        raise DoubtfulError(
            f"{doubts} Nothing was learned. To learn these very views all the same, repeat the "
            f"call; to drop them, call clear_{'views' if staging is self.staging else 'upload'}"
        )

    def _commit(
        self, sequence: dict[str, Views], progress: Progress, staged: bool = False
    ) -> Taught:
        def teach(model: Model) -> Model:
            taught = model.taught(sequence, progress)
            self._check_stopped()
            return taught

        warn_of_spellings(sequence, self.store.model.views)
        model = self.store.change(teach)
        lessons, journal = describe_lessons(model.predictor, sequence), model.journal
        ids = {name: journal.categories[name][-1].id for name in sequence} if journal else {}
        return Taught(model.version, lessons, sequence, staged, ids)

    def _stoppable(self, progress: Progress) -> Progress:
        def checked(stage: str, done: int, total: int) -> None:
            self._check_stopped()
            progress(stage, done, total)

        return checked


def doubts_of(model: Model, sequence: Mapping[str, Views]) -> str:
    """As one text, which is empty if there are none."""
    return " ".join(doubt for each in preview(model, sequence) for doubt in each.doubts)


def _sources(views: Views) -> str:
    tracks = sorted(set(views.tracks))
    return " and ".join(f"the camera's track {t}" if t else "given images" for t in tracks)
