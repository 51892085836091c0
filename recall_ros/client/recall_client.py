"""The client's calls that ask the robot, correct it and share its model."""

from collections.abc import Callable, Iterable

from recall_core.arrays import Rgb
from recall_core.errors import BusyError
from recall_core.model.corrections import LessonRecord
from recall_core.model.merge_report import MergeReport
from recall_core.names import clean_name
from recall_ros import srv
from recall_ros.action import Find
from recall_ros.base.calls import MAX_TIMEOUT
from recall_ros.base.pieces import ATTEMPTS
from recall_ros.client.sharing import fetch_model, send_model
from recall_ros.client.teaching import Teaching
from recall_ros.convert.lessons import lesson_of, report_of
from recall_ros.msg import Label


class RecallClient(Teaching):
    """Calls block, and raise a `recall_core.RecallError` when refused.

    The client has its own ROS context and thread, so it is safe inside your nodes' callbacks.
    """

    def find(
        self,
        name: str,
        *,
        timeout: float = 0.0,
        target_frame: str = "",
        feedback: Callable[[Find.Feedback], None] = lambda _: None,
    ) -> Find.Result:
        """Wait until the camera shows `name`, or raise `NotFoundError` after `timeout` seconds.

        The result has `box` and `score`, and if `has_pose`, a `pose` in `target_frame`, or else in
        the camera's frame. Ctrl-C cancels it on the robot too.
        """
        goal = Find.Goal(name=clean_name(name), timeout=float(timeout), target_frame=target_frame)
        return self._pursue("find", goal, timeout or MAX_TIMEOUT, feedback)

    def classify(self, images: Iterable[Rgb] | None = None) -> list[Label]:
        """One label per image, or else per object in the next frame."""
        if images is None:
            return list(self._link.call(srv.Classify).labels)
        replies = (self._link.call(srv.Classify, images=each) for each in self._batches(images))
        return [label for reply in replies for label in reply.labels]

    def lessons(self, name: str = "") -> list[LessonRecord]:
        """The oldest first: all, or those of one category."""
        for _ in range(ATTEMPTS):
            lessons: list[LessonRecord] = []
            first = page = self._link.call(srv.ListLessons, name=name)
            while page.model_version == first.model_version:
                lessons += map(lesson_of, page.lessons)
                if len(lessons) >= page.total:
                    return lessons
                page = self._link.call(srv.ListLessons, name=name, offset=len(lessons))
        raise BusyError("the lessons keep changing while they are listed; try again")

    def remove_lessons(self, *ids: str) -> None:
        """A category goes with its last lesson."""
        self._change(srv.RemoveLessons, lesson_ids=list(map(str, ids)))

    def move_lesson(self, lesson_id: str, name: str) -> None:
        """Give it to another category, which may be new."""
        self._change(srv.MoveLesson, lesson_id=str(lesson_id), name=clean_name(name))

    def join(self, name: str, into: str) -> None:
        """Give all lessons of the category `name` to the category `into`."""
        self._change(srv.JoinCategories, name=clean_name(name), into=clean_name(into))

    def forget(self, *names: str) -> None:
        self._change(srv.ForgetCategories, names=list(names))

    def forget_all(self) -> None:
        self._change(srv.ForgetCategories, all=True)

    def rename(self, name: str, new_name: str) -> None:
        self._change(srv.RenameCategory, name=name, new_name=new_name)

    def undo(self, steps: int = 1) -> None:
        self._change(srv.Undo, steps=steps)

    def set_threshold(self, threshold: float | None) -> None:
        """The lowest score that counts as known, kept with the model. None removes it."""
        self._link.call(srv.SetThreshold, threshold=float(threshold or 0), reset=threshold is None)

    def give_model(self) -> bytes:
        """The robot's whole model, as the content of a `model.safetensors`."""
        return fetch_model(self._link)

    def take_model(
        self, model: bytes, *, replace: bool = False, dry_run: bool = False
    ) -> MergeReport:
        """Have the robot merge that model in, or `replace` its own with it. Undo takes it back."""
        return report_of(self._noted(send_model(self._link, model, replace, dry_run)).report)
