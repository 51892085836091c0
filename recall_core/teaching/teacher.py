"""The one teacher, behind the learner, the console, the command line and `Recognizer`."""

import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from recall_core.arrays import Progress, no_progress
from recall_core.errors import (
    BusyError,
    DoubtfulError,
    InvalidInputError,
    LimitError,
    UnsupportedError,
)
from recall_core.model.calibration import Calibration
from recall_core.model.corrections import LessonRecord, deniable, ruled_out, some_lessons
from recall_core.model.formats.model_file import decode
from recall_core.model.merging.report import MergeReport
from recall_core.model.model import Model
from recall_core.model.store import ModelStore
from recall_core.model.views import Views
from recall_core.names import clean_name, warn_of_spellings
from recall_core.teaching.draft import Draft
from recall_core.teaching.lesson import Lesson, describe_lessons
from recall_core.teaching.preview import Preview, preview

MAX_DRAFT_VIEWS, MAX_UPLOADS = 20_000, 3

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


class RuledOut(NamedTuple):
    version: int
    lesson: LessonRecord
    track_id: int


class Teacher:
    """Views gather in a draft, which is previewed, and then learned or dropped. All callers share
    the draft `staging`; an upload is one that only its id reaches.

    Any thread may call it. While one call runs, others are refused with `BusyError`.
    """

    def __init__(
        self,
        store: ModelStore,
        changed: Callable[[], None] = lambda: None,
        check_stopped: Callable[[], None] = lambda: None,
    ) -> None:
        """`changed` hears of each change, in order. `check_stopped` raises to end a call."""
        self.store, self.staging, self.busy = store, Draft(), False
        self._uploads: dict[str, Draft] = {}  # by id, the longest unused first
        self._changed, self._check_stopped = changed, check_stopped
        self._guard = threading.Lock()

    def stage(
        self, name: str, expected: int, gather: Gather, progress: Progress = no_progress
    ) -> tuple[Views, int]:
        """The new views, and how many `name` now has."""
        with self._alone():
            return self._add(self.staging, name, expected, gather, progress)

    def upload(self, upload_id: str, name: str, expected: int, gather: Gather) -> tuple[str, int]:
        """Like `stage`. An empty id begins an upload. If this fails, all of it is dropped.

        Returns its id, and how many views `name` has in it.
        """
        with self._alone():
            draft = self._take(upload_id) if upload_id else Draft()
            _, count = self._add(draft, name, expected, gather, no_progress)
            return self._keep(upload_id or uuid.uuid4().hex, draft), count

    def preview(self, names: Iterable[str] = (), upload_id: str = "") -> list[Preview]:
        """Of the views staged or uploaded for `names`, or with none given of all. They stay."""
        with self._alone():
            draft = self._upload(upload_id) if upload_id else self.staging
            return preview(self.store.model, draft.sequence(map(clean_name, names)))

    def learn(
        self,
        names: Iterable[str],
        gather: Gather | None = None,
        progress: Progress = no_progress,
        careful: bool = False,
    ) -> Taught:
        """Learn the views staged for `names`. For one name without any, `gather` them.

        If `careful`, doubtful views are refused and stay staged, and the same call confirms them.
        """
        with self._alone():
            names, progress = self.store.model.teachable(names), self._stoppable(progress)
            if not gather or len(names) > 1 or names[0] in self.staging.counts():
                return self._learn(self.staging, names, careful, progress)
            draft, views = Draft(), gather(None, progress)
            draft.add(names[0], views)
            try:
                return self._learn(draft, names, careful, progress)
            except DoubtfulError:
                self._add(self.staging, names[0], len(views), lambda *_: views, no_progress)
                self.staging.doubt(names)
                self._changed()
                raise

    def learn_upload(self, upload_id: str, careful: bool = False) -> Taught:
        """As one sequence. Learned or not, the upload is then gone, unless it was doubted."""
        with self._alone():
            draft = self._take(upload_id)
            try:
                return self._learn(draft, [*draft.counts()], careful, self._stoppable(no_progress))
            except DoubtfulError:
                self._keep(upload_id, draft)
                raise

    def rule_out(self, category: str, gather: Gather, upload_id: str = "") -> RuledOut:
        """A "not this", from all views of an upload, which is then gone, or else `gather` them."""
        with self._alone():
            name = deniable(self.store.model, category)
            if upload_id:
                views = Views.joined([*self._take(upload_id).sequence().values()])
            else:
                views = gather(None, self._stoppable(no_progress))
            self._check_stopped()
            model = self.store.change(lambda model: ruled_out(model, views, name))
            [lesson], _ = some_lessons(model, "", slice(-1, None))
            return RuledOut(model.version, lesson, views.track_id)

    def calibrate(self, upload_id: str, false_alarms: float) -> tuple[int, Calibration]:
        """On an upload, or else on all staged views; they are then gone. With the new version."""
        with self._alone():
            draft = self._take(upload_id) if upload_id else self.staging
            shown = {name: views.features for name, views in draft.sequence().items()}
            self._check_stopped()
            report = self.store.calibrate(shown, false_alarms)
            draft.clear()
            return self.store.model.version, report

    def clear(self, names: Iterable[str]) -> int:
        """Drop the staged views of `names`, or with none given all. Return how many there were."""
        with self._alone():
            return self.staging.clear(map(clean_name, names))

    def clear_upload(self, upload_id: str) -> None:
        """Even while another call runs. An upload that has ended is no error."""
        with self._guard:
            self._uploads.pop(upload_id, None)

    def change(self, edit: Callable[[Model], Model]) -> Model:
        with self._alone():
            return self.store.change(edit)

    def take(
        self,
        content: bytes,
        instead: bool,
        dry_run: bool,
        method: str = "",
        restore: list[str] | None = None,
    ) -> tuple[int, MergeReport]:
        """Merge in another model's file, or take it `instead`. With the version that follows.

        `method` is the one that the learner is told to open its model with, if any. With
        `restore`, only those names are brought back, or all if it is empty.
        """
        with self._alone():
            other = decode(content, "the model that was sent")[0]
            if method not in ("", other.method):
                raise UnsupportedError(
                    f"the model is one of {other.method}, and the learner's `method` is {method}"
                )
            self._check_stopped()
            if restore is None:
                report = self.store.take([other], instead, dry_run)
            else:
                report = self.store.restore(other, restore, dry_run)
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
            self._uploads = {k: d for k, d in self._uploads.items() if not d.expired(lifetime)}
            if dropped := self.staging.clear() if self.staging.expired(lifetime) else 0:
                self._changed()
            return dropped

    def drop_views(self) -> None:
        self.staging.clear()
        self._uploads = {}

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

    def _upload(self, upload_id: str) -> Draft:
        if (draft := self._uploads.get(upload_id)) is None:
            raise InvalidInputError(
                "there is no such upload: it has ended, expired or made room for newer ones; "
                "send it again"
            )
        return draft

    def _take(self, upload_id: str) -> Draft:
        """It is gone until it is kept again."""
        draft = self._upload(upload_id)
        self.clear_upload(upload_id)
        return draft

    def _keep(self, upload_id: str, draft: Draft) -> str:
        with self._guard:
            self._uploads = dict([*self._uploads.items(), (upload_id, draft)][-MAX_UPLOADS:])
        return upload_id

    def _add(
        self, draft: Draft, name: str, expected: int, gather: Gather, progress: Progress
    ) -> tuple[Views, int]:
        name, room = clean_name(name), MAX_DRAFT_VIEWS - sum(draft.counts().values())
        if expected <= room:
            views = gather(draft.sample(name), self._stoppable(progress))
            if len(views) <= room:
                return views, draft.add(name, views)
        raise LimitError(f"at most {MAX_DRAFT_VIEWS} views can be staged; learn or clear some")

    def _learn(self, draft: Draft, names: list[str], careful: bool, progress: Progress) -> Taught:
        def teach(model: Model) -> Model:
            taught = model.taught(sequence, progress)
            self._check_stopped()
            return taught

        sequence, wary = draft.sequence(names), careful and not draft.were_doubted(names)
        previews = preview(self.store.model, sequence) if wary else []
        if doubts := [doubt for each in previews for doubt in each.doubts]:
            draft.doubt(names)
            raise DoubtfulError(f"{' '.join(doubts)} Nothing was learned.")
        warn_of_spellings(sequence, self.store.model.views)
        model = self.store.change(teach)
        draft.clear(names)
        lessons, journal = describe_lessons(model.predictor, sequence), model.journal
        ids = {name: journal.categories[name][-1].id for name in sequence} if journal else {}
        return Taught(model.version, lessons, sequence, draft is self.staging, ids)

    def _stoppable(self, progress: Progress) -> Progress:
        def checked(stage: str, done: int, total: int) -> None:
            self._check_stopped()
            progress(stage, done, total)

        return checked


def _sources(views: Views) -> str:
    tracks = sorted(set(views.tracks))
    return " and ".join(f"the camera's track {t}" if t else "given images" for t in tracks)
