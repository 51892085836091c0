"""Features in, a model out. The only node that writes to the disk."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from recall_core.arrays import Progress, no_progress
from recall_core.errors import BusyError, InvalidInputError, StoreError
from recall_core.model.store import ModelStore
from recall_core.names import clean_name
from recall_core.teaching.lesson import describe_lessons
from recall_core.teaching.staging import Staging
from recall_ros import srv
from recall_ros.base.calls import image_count
from recall_ros.base.diagnostics import Report
from recall_ros.base.node import LATCHED, Handler, RecallNode
from recall_ros.base.process import run
from recall_ros.base.settings import LearnerSettings
from recall_ros.convert import messages
from recall_ros.learner.model_offer import ModelOffer
from recall_ros.learner.teach_action import serve_teach
from recall_ros.learner.view_source import ViewSource
from recall_ros.msg import LearnedCategory, ModelInfo


class LearnerNode(RecallNode[LearnerSettings]):
    def __init__(self) -> None:
        super().__init__("learner_node", LearnerSettings())
        self._busy = threading.Lock()
        self._staging = Staging()
        self._views = ViewSource(self, lambda: self._store.model.backbone)
        self._info = self.create_publisher(ModelInfo, "model_info", LATCHED)
        self._teach = serve_teach(self, self._learn)
        self.serve(srv.LearnNewCategories, "learn_new_categories", self._learn)
        self.serve(srv.AddViews, "add_views", self._add_views)
        self.serve(srv.ClearViews, "clear_views", self._clear_views)
        self.serve(srv.GetModel, "get_model", self._get_model)
        self.serve(srv.ForgetCategories, "forget_categories", self._changing(self._forget))
        self.serve(srv.RenameCategory, "rename_category", self._changing(self._rename))
        self.serve(srv.Undo, "undo", self._changing(self._undo))
        self.every(1.0, self._expire_staged)

    def load(self, undo: ExitStack) -> None:
        settings = self.settings
        self._store = ModelStore.open(
            settings.model_dir, settings.backbone or None, settings.method or None
        )
        try:
            undo.enter_context(self._store.reserved())
        except StoreError as error:
            self.warn(f"{error}; what is known is still served")
        undo.callback(self._staging.clear)

    def start(self, undo: ExitStack) -> None:
        self._announce_model()
        model = self._store.model
        self.get_logger().info(
            f"{self._store.folder}: {len(model.views)} categories, method {model.method}"
        )

    def report(self) -> Report:
        model = self._store.model
        return Report(
            {
                "method": model.method,
                "model_version": model.version,
                "categories": len(model.views),
                "staged_views": sum(self._staging.counts().values()),
            },
            summary="busy" if self._busy.locked() else "ready",
        )

    @contextmanager
    def _alone(self) -> Iterator[None]:
        if not self._busy.acquire(blocking=False):
            raise BusyError("the learner is busy with another call; try again when it ends")
        try:
            yield
        finally:
            self._busy.release()

    def _learn(self, request: Any, reply: Any, progress: Progress = no_progress) -> None:
        with self._alone():
            names = self._store.model.teachable(request.names)
            if len(names) == 1 and self._staging.sample(names[0]) is None:
                sequence = {names[0]: self._views.from_camera(request, None, progress)}
            else:
                sequence = self._staging.sequence(names)
            model = self._store.change(lambda model: model.taught(sequence, progress))
            self._staging.clear(names)
            self._announce_model()
        lessons = describe_lessons(model.predictor, sequence)
        reply.categories = [
            LearnedCategory(
                name=lesson.name,
                track_id=sequence[lesson.name].track_id,
                views_seen=sequence[lesson.name].seen,
                views_kept=lesson.views,
                most_like=lesson.most_like,
                similarity=lesson.similarity,
                confusable=lesson.confusable,
            )
            for lesson in lessons
        ]
        reply.model_version, reply.message = model.version, "; ".join(map(str, lessons))
        self.get_logger().info(reply.message)

    def _add_views(self, request: Any, reply: Any) -> None:
        with self._alone():
            name = clean_name(request.name)
            staged, given = self._staging.sample(name), image_count(request)
            self._staging.check_room(given or request.views)
            if given:
                views = self._views.from_images(request, staged)
            else:
                views = self._views.from_camera(request, staged, no_progress)
            reply.views_kept, reply.views_staged = len(views), self._staging.add(name, views)
            reply.track_id = views.track_id
            reply.message = f"{reply.views_staged} view(s) staged for {name!r}"
            self._publish_info()

    def _clear_views(self, request: Any, reply: Any) -> None:
        with self._alone():
            dropped = self._staging.clear([clean_name(name) for name in request.names] or None)
            reply.message = f"dropped {dropped} staged view(s)"
            self._publish_info()

    def _get_model(self, request: Any, reply: Any) -> None:
        self._offer.fill(request, reply)

    def _changing(self, change: Handler) -> Handler:
        def handler(request: Any, reply: Any) -> None:
            with self._alone():
                change(request, reply)
                self._announce_model()
                reply.model_version = self._store.model.version
            self.get_logger().info(reply.message)

        return handler

    def _forget(self, request: Any, reply: Any) -> None:
        if request.all and request.names:
            raise InvalidInputError("give either names or `all`, not both")
        if request.all:
            self._store.erase()
            self._staging.clear()
            reply.message = "erased every category and the undo history"
        else:
            self._store.change(lambda model: model.without(request.names))
            reply.message = f"forgot {', '.join(map(repr, request.names))}"

    def _rename(self, request: Any, reply: Any) -> None:
        self._store.change(lambda model: model.renamed(request.name, request.new_name))
        reply.message = f"renamed {request.name!r} to {request.new_name!r}"

    def _undo(self, request: Any, reply: Any) -> None:
        steps = request.steps or 1
        self._store.undo(steps)
        reply.message = f"undid {steps} change(s)"

    def _expire_staged(self) -> None:
        if self._staging.expired(self.settings.staging_lifetime) and not self._busy.locked():
            self.get_logger().info(f"{self._staging.clear()} staged view(s) expired")
            self._publish_info()

    def _announce_model(self) -> None:
        self._offer = ModelOffer(self._store.model.predictor)
        self._publish_info()

    def _publish_info(self) -> None:
        model = self._store.model
        self._info.publish(
            ModelInfo(
                model_id=model.id,
                version=model.version,
                method=model.method,
                backbone=model.backbone.name,
                fingerprint=model.backbone.fingerprint,
                categories=messages.categories(model.views),
                staged=messages.categories(self._staging.counts()),
                undo_steps=len(self._store.history),
            )
        )


def main() -> None:
    run(LearnerNode)
