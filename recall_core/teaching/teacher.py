"""The one teacher, behind the learner, the console, the command line and `Recognizer`."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

from recall_core.arrays import Progress, no_progress
from recall_core.errors import (
    BusyError,
    DoubtfulError,
    LimitError,
    UnsupportedError,
)
from recall_core.geometry.boxes import Box
from recall_core.model.calibration import Calibration
from recall_core.model.corrections import LessonRecord, deniable, ruled_out, some_lessons
from recall_core.model.formats.model_file import decode
from recall_core.model.merging.report import MergeReport
from recall_core.model.model import Model
from recall_core.model.store import ModelStore
from recall_core.model.views import Views, last_box
from recall_core.names import clean_name
from recall_core.teaching.draft import MAX_DRAFT_VIEWS, NEW, SHARED, Draft, Drafts
from recall_core.teaching.lesson import Lesson
from recall_core.teaching.preview import Preview, assess, preview

# Gets the views, given a sample of those that their name has already.
Gather = Callable[[Views | None, Progress], Views]


class Refuse(Enum):
    """Which doubtful views are not learned."""

    NONE = auto()
    CAMERA = auto()  # a camera may take the wrong thing, while photos were named by somebody
    ALL = auto()

    def covers(self, views: Views) -> bool:
        return self is Refuse.ALL or (self is Refuse.CAMERA and bool(views.track_id))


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
        learned = "; ".join(
            f"{replace(lesson, doubts=())} ({when}from {_sources(self.sequence[lesson.name])})"
            + kept.get(lesson.name, "")
            for lesson in self.lessons
        )
        doubts = " ".join(doubt for lesson in self.lessons for doubt in lesson.doubts)
        return f"{learned}. {doubts}" if doubts else learned


class Added(NamedTuple):
    draft_id: str
    views: Views
    total: int  # under that name


class RuledOut(NamedTuple):
    version: int
    lesson: LessonRecord
    track_id: int
    box: Box | None


class Teacher:
    """Views gather in a draft, which is previewed, and then learned or dropped. All callers reach
    the shared draft, and any other only by its id.

    Any thread may call it. While one call runs, others are refused with `BusyError`.
    """

    def __init__(
        self,
        store: ModelStore,
        changed: Callable[[], None] = lambda: None,
        check_stopped: Callable[[], None] = lambda: None,
    ) -> None:
        """`changed` hears of each change, in order. `check_stopped` raises to end a call."""
        self.store, self.drafts, self.busy = store, Drafts(), False
        self._changed, self._check_stopped = changed, check_stopped
        self._guard = threading.Lock()

    def add(
        self,
        name: str,
        expected: int,
        gather: Gather,
        draft_id: str = SHARED,
        progress: Progress = no_progress,
    ) -> Added:
        with self._alone():
            draft, name = self.drafts.open(draft_id), clean_name(name)
            if expected <= (room := MAX_DRAFT_VIEWS - sum(draft.counts().values())):
                views = gather(draft.sample(name), self._stoppable(progress))
                if len(views) <= room:
                    self._keep(draft, {name: views})
                    return Added(draft.id, views, draft.counts()[name])
            raise LimitError(f"a draft holds at most {MAX_DRAFT_VIEWS} views; learn or clear some")

    def preview(self, names: Iterable[str] = (), draft_id: str = SHARED) -> list[Preview]:
        """Of a draft's views of `names`, or with none given of all. They stay."""
        with self._alone():
            sequence = self.drafts.open(draft_id).sequence(map(clean_name, names))
            return preview(self.store.model, sequence)

    def learn(
        self,
        names: Iterable[str] = (),
        draft_id: str = SHARED,
        refuse: Refuse = Refuse.CAMERA,
        progress: Progress = no_progress,
        gather: Gather | None = None,
    ) -> Taught:
        """Learn a draft's views of `names`, or with none given all, as one sequence. A `NEW` one
        first gathers those of its one name.

        Refused views wait in the draft that `DoubtfulError` names, which is never the shared one.
        """
        with self._alone():
            draft, progress = self.drafts.open(draft_id), self._stoppable(progress)
            names = self.store.model.teachable(list(names) or draft.counts())
            if gather and draft_id == NEW and len(names) == 1:
                draft.add(names[0], gather(None, progress))
            sequence = draft.sequence(names)
            try:
                model, lessons = self._learn(sequence, refuse, progress)
            except DoubtfulError as error:
                if draft_id in (SHARED, NEW):
                    draft.clear(names)
                    self._keep(draft := Draft(refused=True), sequence)
                    self._changed()
                box = last_box(sequence.values())
                error.draft_id, error.box = draft.id, astuple(box) if box else None
                raise
            draft.clear(names)
            journal = model.journal
            ids = {name: journal.categories[name][-1].id for name in names} if journal else {}
            return Taught(model.version, lessons, sequence, draft_id == SHARED, ids)

    def rule_out(self, category: str, gather: Gather, draft_id: str = NEW) -> RuledOut:
        """A "not this", from all views of a draft, which then ends. A `NEW` one gathers them."""
        with self._alone():
            name, draft = deniable(self.store.model, category), self.drafts.open(draft_id)
            if draft_id == NEW:
                draft.add(name, gather(None, self._stoppable(no_progress)))
            views = Views.joined([*draft.sequence().values()])
            self._check_stopped()
            model = self.store.change(lambda model: ruled_out(model, views, name))
            draft.clear()
            [lesson], _ = some_lessons(model, "", slice(-1, None))
            return RuledOut(model.version, lesson, views.track_id, views.box)

    def calibrate(self, false_alarms: float, draft_id: str = SHARED) -> tuple[int, Calibration]:
        """On all views of a draft, which then ends. With the new version."""
        with self._alone():
            draft = self.drafts.open(draft_id)
            shown = {name: views.features for name, views in draft.sequence().items()}
            self._check_stopped()
            report = self.store.calibrate(shown, false_alarms)
            draft.clear()
            return self.store.model.version, report

    def clear(self, names: Iterable[str] = (), draft_id: str = SHARED) -> int:
        """Drop a draft's views of `names`, or with none given all. Return how many there were."""
        with self._alone():
            names, draft = list(map(clean_name, names)), self.drafts.waiting().get(draft_id)
            return draft.clear(names) if draft else 0

    def drop(self, draft_id: str) -> None:
        """End a draft, even while another call runs. One that has ended is no error."""
        with self._guard:
            self.drafts.drop(draft_id)
            if not self.busy:
                self._changed()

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
            self.drafts.clear()
            return erased

    def undo(self, steps: int) -> Model:
        with self._alone():
            return self.store.undo(steps)

    def expire(self, lifetime: float) -> int:
        """Drop what has waited too long, but never under a call. Return how many views."""
        with self._guard:
            if dropped := 0 if self.busy else self.drafts.clear(older_than=lifetime):
                self._changed()
            return dropped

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

    def _keep(self, draft: Draft, sequence: Mapping[str, Views]) -> None:
        for name, views in sequence.items():
            draft.add(name, views)
        with self._guard:
            self.drafts.keep(draft)

    def _learn(
        self, sequence: dict[str, Views], refuse: Refuse, progress: Progress
    ) -> tuple[Model, list[Lesson]]:
        def teach(model: Model) -> Model:
            taught = model.taught(sequence, progress)
            self._check_stopped()
            return taught

        before, lessons = self.store.model, []
        if refusable := {name for name, views in sequence.items() if refuse.covers(views)}:
            lessons = [lesson for lesson, _ in assess(before, sequence)]
        if doubts := [d for lesson in lessons if lesson.name in refusable for d in lesson.doubts]:
            raise DoubtfulError(f"{' '.join(doubts)} Nothing was learned.")
        model = self.store.change(teach)
        return model, lessons or [lesson for lesson, _ in assess(before, sequence, model.predictor)]

    def _stoppable(self, progress: Progress) -> Progress:
        def checked(stage: str, done: int, total: int) -> None:
            self._check_stopped()
            progress(stage, done, total)

        return checked


def _sources(views: Views) -> str:
    tracks = sorted(set(views.tracks))
    return " and ".join(f"the camera's track {t}" if t else "given images" for t in tracks)
