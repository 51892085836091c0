"""The services that take in views."""

from collections.abc import Callable
from functools import partial
from typing import Any

from recall_core.arrays import Progress, no_progress
from recall_core.errors import DoubtfulError, InvalidInputError
from recall_core.model.calibration import FALSE_ALARMS
from recall_core.model.model import Model
from recall_core.names import clean_name
from recall_core.teaching.live.capture import Review
from recall_core.teaching.teacher import Gather, Taught, Teacher
from recall_ros import srv
from recall_ros.action import Capture, Teach
from recall_ros.base.calls import MAX_TIMEOUT, image_count
from recall_ros.base.node import RecallNode
from recall_ros.base.settings import LearnerSettings
from recall_ros.convert import messages
from recall_ros.convert.images import jpeg
from recall_ros.convert.lessons import lesson_message, preview_message
from recall_ros.learner.actions import Tell, serve_action
from recall_ros.learner.services import Services
from recall_ros.learner.view_source import ViewSource


class TeachingServices(Services):
    def __init__(self, node: RecallNode[LearnerSettings], teacher: Callable[[], Teacher]) -> None:
        super().__init__(node, teacher)
        self._views = ViewSource(node, lambda: self._teacher.store.model.backbone)
        serve_action(node, Teach, "teach", self._teach)
        serve_action(node, Capture, "capture", self._capture)
        node.serve(srv.LearnNewCategories, "learn_new_categories", self._learn)
        node.serve(srv.AddViews, "add_views", self._add_views)
        node.serve(srv.ClearViews, "clear_views", self._clear_views)
        node.serve(srv.UploadViews, "upload_views", self._upload_views)
        node.serve(srv.LearnUpload, "learn_upload", self._learn_upload)
        node.serve(srv.ClearUpload, "clear_upload", self._clear_upload)
        node.serve(srv.PreviewViews, "preview", self._preview)
        node.serve(srv.NotThis, "not_this", self._not_this)
        node.serve(srv.Calibrate, "calibrate", self._calibrate)

    def _learn(self, request: Any, reply: Any, progress: Progress = no_progress) -> None:
        gather = partial(self._views.from_camera, request)
        learn = partial(self._teacher.learn, request.names, gather, progress)
        self._answer(reply, learn, "clear_views")

    def _teach(self, goal: Any, result: Any, tell: Tell) -> None:
        def progress(stage: str, done: int, total: int) -> None:
            tell(Teach.Feedback(stage=stage, done=done, total=total))

        self._learn(goal, result, progress)

    def _capture(self, goal: Any, result: Any, tell: Tell) -> None:
        if not 0 <= goal.interval <= MAX_TIMEOUT:
            raise InvalidInputError(f"interval must be from 0 to {MAX_TIMEOUT:g} seconds")
        review = Review(goal.interval)

        def progress(_: str, __: int, total: int) -> None:
            tell(Capture.Feedback(seen=list(map(messages.view_origin, review.seen)), total=total))

        gather = partial(self._views.from_camera, goal, review=review)
        _, result.views_staged = self._teacher.stage(goal.name, goal.views, gather, progress)
        result.kept = list(map(messages.view_origin, review.kept))
        result.crops = [jpeg(each.crop) for each in review.kept]
        result.message = f"{result.views_staged} view(s) staged for {clean_name(goal.name)!r}"

    def _add_views(self, request: Any, reply: Any) -> None:
        views, reply.views_staged = self._teacher.stage(
            request.name, image_count(request) or request.views, self._images_or_camera(request)
        )
        reply.views_kept, reply.track_id = len(views), views.track_id
        reply.message = f"{reply.views_staged} view(s) staged for {clean_name(request.name)!r}"

    def _clear_views(self, request: Any, reply: Any) -> None:
        reply.message = f"dropped {self._teacher.clear(request.names)} staged view(s)"

    def _upload_views(self, request: Any, reply: Any) -> None:
        if not (given := image_count(request)):
            raise InvalidInputError("give at least one image")
        reply.upload_id, reply.views_uploaded = self._teacher.upload(
            request.upload_id, request.name, given, partial(self._views.from_images, request)
        )
        reply.message = f"{reply.views_uploaded} view(s) uploaded for {clean_name(request.name)!r}"

    def _learn_upload(self, request: Any, reply: Any) -> None:
        self._answer(reply, partial(self._teacher.learn_upload, request.upload_id), "clear_upload")

    def _clear_upload(self, request: Any, reply: Any) -> None:
        self._teacher.clear_upload(request.upload_id)
        reply.message = "the upload has ended"

    def _preview(self, request: Any, reply: Any) -> None:
        previews = self._teacher.preview(request.names, request.upload_id)
        reply.previews = list(map(preview_message, previews))
        reply.message = " ".join(map(str, previews))

    def _not_this(self, request: Any, reply: Any) -> None:
        if request.upload_id and image_count(request):
            raise InvalidInputError("give either images or an upload, not both")
        gather = self._images_or_camera(request)
        version, lesson, track_id = self._teacher.rule_out(request.name, gather, request.upload_id)
        reply.lesson, reply.track_id = lesson_message(lesson), track_id
        self._changed(reply, version, f"learned {lesson}")

    def _calibrate(self, request: Any, reply: Any) -> None:
        if not request.reset:
            wanted = request.false_alarms or FALSE_ALARMS
            version, report = self._teacher.calibrate(request.upload_id, wanted)
            for name, value in vars(report).items():
                setattr(reply, name, value)
            self._changed(reply, version, str(report))
        elif request.upload_id or request.false_alarms:
            raise InvalidInputError("give `reset` alone")
        else:
            model = self._teacher.change(Model.uncalibrated)
            self._changed(reply, model.version, "removed the calibration")

    def _images_or_camera(self, request: Any) -> Gather:
        source = self._views.from_images if image_count(request) else self._views.from_camera
        return partial(source, request)

    def _answer(self, reply: Any, learn: Callable[[bool], Taught], dropping: str) -> None:
        try:
            taught = learn(self._node.settings.confirm_doubtful)
        except DoubtfulError as error:
            raise DoubtfulError(
                f"{error} To learn these very views all the same, repeat the call; "
                f"to drop them, call {dropping}"
            ) from None
        reply.categories = [
            messages.learned_category(lesson, taught.sequence[lesson.name])
            for lesson in taught.lessons
        ]
        self._changed(reply, taught.version, str(taught))
