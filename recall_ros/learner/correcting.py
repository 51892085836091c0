"""The services that list what was taught, and put it right."""

from collections.abc import Callable
from typing import Any

from recall_core.errors import InvalidInputError
from recall_core.model import corrections
from recall_core.model.model import Model
from recall_core.teaching.teacher import Teacher
from recall_ros import srv
from recall_ros.base.node import RecallNode
from recall_ros.base.settings import LearnerSettings
from recall_ros.convert.lessons import lesson_message
from recall_ros.learner.services import Services

PAGE_LESSONS = 1000


class CorrectingServices(Services):
    def __init__(self, node: RecallNode[LearnerSettings], teacher: Callable[[], Teacher]) -> None:
        super().__init__(node, teacher)
        node.serve(srv.ListLessons, "list_lessons", self._list_lessons)
        node.serve(srv.RemoveLessons, "remove_lessons", self._remove_lessons)
        node.serve(srv.MoveLesson, "move_lesson", self._move_lesson)
        node.serve(srv.JoinCategories, "join_categories", self._join)
        node.serve(srv.ForgetCategories, "forget_categories", self._forget)
        node.serve(srv.RenameCategory, "rename_category", self._rename)
        node.serve(srv.Undo, "undo", self._undo)

    def _list_lessons(self, request: Any, reply: Any) -> None:
        model = self._teacher.store.model  # it never changes, so a busy teacher does not matter
        page = slice(request.offset, request.offset + PAGE_LESSONS)
        lessons, reply.total = corrections.some_lessons(model, request.name, page)
        reply.model_version, reply.lessons = model.version, list(map(lesson_message, lessons))
        reply.message = f"{len(lessons)} of {reply.total} lesson(s)"

    def _remove_lessons(self, request: Any, reply: Any) -> None:
        def remove(model: Model) -> Model:
            changed = corrections.without_lessons(model, request.lesson_ids)
            reply.message = corrections.what_was_removed(model, changed)
            return changed

        self._changed(reply, self._teacher.change(remove).version, reply.message)

    def _move_lesson(self, request: Any, reply: Any) -> None:
        lesson, name = request.lesson_id, request.name
        model = self._teacher.change(lambda m: corrections.with_lesson_moved(m, lesson, name))
        self._changed(reply, model.version, f"moved the lesson {lesson.strip()} to {name!r}")

    def _join(self, request: Any, reply: Any) -> None:
        model = self._teacher.change(lambda m: corrections.joined(m, request.name, request.into))
        self._changed(reply, model.version, f"joined {request.name!r} into {request.into!r}")

    def _forget(self, request: Any, reply: Any) -> None:
        if request.all and request.names:
            raise InvalidInputError("give either names or `all`, not both")
        if request.all:
            model, said = self._teacher.forget_all(), "erased every category and the undo history"
        else:
            model = self._teacher.change(lambda model: model.without(request.names))
            said = f"forgot {', '.join(map(repr, request.names))}"
        self._changed(reply, model.version, said)

    def _rename(self, request: Any, reply: Any) -> None:
        model = self._teacher.change(lambda model: model.renamed(request.name, request.new_name))
        self._changed(reply, model.version, f"renamed {request.name!r} to {request.new_name!r}")

    def _undo(self, request: Any, reply: Any) -> None:
        steps = request.steps or 1
        self._changed(reply, self._teacher.undo(steps).version, f"undid {steps} change(s)")
