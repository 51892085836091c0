"""Features in, a model out. The only node that writes a model."""

from contextlib import ExitStack
from functools import partial
from typing import Any

from recall_core.arrays import Progress, no_progress
from recall_core.backbones.whereabouts import note_folder
from recall_core.errors import InvalidInputError, StoreError
from recall_core.model.calibration import FALSE_ALARMS
from recall_core.model.model import Model
from recall_core.model.store import ModelStore
from recall_core.names import clean_name
from recall_core.teaching.teacher import Taught, Teacher
from recall_ros import srv
from recall_ros.base.calls import image_count
from recall_ros.base.diagnostics import Report
from recall_ros.base.node import LATCHED, RecallNode
from recall_ros.base.process import run
from recall_ros.base.settings import LearnerSettings
from recall_ros.base.workers import check_stopped
from recall_ros.convert import messages
from recall_ros.learner.model_offer import ModelOffer
from recall_ros.learner.teach_action import serve_teach
from recall_ros.learner.view_source import ViewSource
from recall_ros.msg import ModelInfo


class LearnerNode(RecallNode[LearnerSettings]):
    stop_seconds = None  # no change may land after deactivation

    def __init__(self) -> None:
        super().__init__("learner_node", LearnerSettings())
        self._views = ViewSource(self, lambda: self._teacher.store.model.backbone)
        self._info = self.create_publisher(ModelInfo, "model_info", LATCHED)
        self._teach = serve_teach(self, self._learn)
        self.serve(srv.LearnNewCategories, "learn_new_categories", self._learn)
        self.serve(srv.AddViews, "add_views", self._add_views)
        self.serve(srv.ClearViews, "clear_views", self._clear_views)
        self.serve(srv.UploadViews, "upload_views", self._upload_views)
        self.serve(srv.LearnUpload, "learn_upload", self._learn_upload)
        self.serve(srv.Calibrate, "calibrate", self._calibrate)
        self.serve(srv.ForgetCategories, "forget_categories", self._forget)
        self.serve(srv.RenameCategory, "rename_category", self._rename)
        self.serve(srv.Undo, "undo", self._undo)
        self.serve(srv.GetModel, "get_model", lambda *call: self._offer.fill(*call))
        self.every(1.0, self._expire)

    def load(self, undo: ExitStack) -> None:
        settings = self.settings
        store = ModelStore.open(
            settings.model_dir, settings.backbone or None, settings.method or None
        )
        store.save()
        try:
            undo.enter_context(store.reserved())
        except StoreError as error:
            self.warn(f"{error}; what is known is still served")
        try:
            note_folder(store.model.id, store.model.backbone_folder)
        except OSError as error:
            self.warn(f"the feature node must be given the backbone's folder: {error}")
        self._offer = ModelOffer(store.model.predictor)
        self._teacher = Teacher(store, self._announce, check_stopped)
        undo.callback(self._teacher.drop_views)

    def start(self, undo: ExitStack) -> None:
        self._announce()
        store = self._teacher.store
        self.get_logger().info(
            f"{store.folder}: {len(store.model.views)} categories, method {store.model.method}"
        )

    def report(self) -> Report:
        model = self._teacher.store.model
        return Report(
            {
                "method": model.method,
                "model_version": model.version,
                "categories": len(model.views),
                "staged_views": sum(self._teacher.staging.counts().values()),
            },
            summary="busy" if self._teacher.busy else "ready",
        )

    def _learn(self, request: Any, reply: Any, progress: Progress = no_progress) -> None:
        gather = partial(self._views.from_camera, request)
        self._learned(reply, self._teacher.learn(request.names, gather, progress))

    def _add_views(self, request: Any, reply: Any) -> None:
        given = image_count(request)
        gather = partial(self._views.from_images if given else self._views.from_camera, request)
        views, reply.views_staged = self._teacher.stage(
            request.name, given or request.views, gather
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
        self._learned(reply, self._teacher.learn_upload(request.upload_id))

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

    def _learned(self, reply: Any, taught: Taught) -> None:
        reply.categories = [
            messages.learned_category(lesson, taught.sequence[lesson.name])
            for lesson in taught.lessons
        ]
        self._changed(reply, taught.version, str(taught))

    def _changed(self, reply: Any, version: int, message: str) -> None:
        reply.model_version, reply.message = version, message
        self.get_logger().info(message)

    def _expire(self) -> None:
        if self.configured and (dropped := self._teacher.expire(self.settings.staging_lifetime)):
            self.get_logger().info(f"{dropped} staged view(s) expired")

    def _announce(self) -> None:
        store, model = self._teacher.store, self._teacher.store.model
        if self._offer.predictor is not model.predictor:
            self._offer = ModelOffer(model.predictor)
        self._info.publish(
            ModelInfo(
                model_id=model.id,
                version=model.version,
                method=model.method,
                backbone=model.backbone.name,
                fingerprint=model.backbone.fingerprint,
                categories=messages.categories(model.views),
                staged=messages.categories(self._teacher.staging.counts()),
                undo_steps=len(store.history),
            )
        )


def main() -> None:
    run(LearnerNode)
