"""Use a running graph from Python, without spinning anything yourself."""

import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from itertools import islice
from types import TracebackType
from typing import Any

from rclpy.action import ActionClient
from typing_extensions import Self

from recall_core.arrays import Progress, Rgb, no_progress
from recall_core.backbones.preprocess import resize
from recall_core.backbones.record import CROP_SIZE
from recall_core.errors import TooFewViewsError
from recall_core.model.calibration import FALSE_ALARMS, Calibration, check_false_alarms
from recall_core.names import clean_name, names_of
from recall_core.vision.images import checked_images
from recall_ros import srv
from recall_ros.action import Find, Teach
from recall_ros.base.background_node import BackgroundNode
from recall_ros.base.calls import DISCOVERY_SECONDS, MAX_TIMEOUT, Check, call, checked, wait_for
from recall_ros.base.node import GOALS, LATCHED
from recall_ros.convert.errors import NotReadyError
from recall_ros.convert.images import from_rgb
from recall_ros.convert.messages import crop_size
from recall_ros.msg import BackboneInfo, Label, LearnedCategory, ModelInfo

__all__ = ["RecallClient"]

IMAGES_PER_CALL = 16
REPLY_SECONDS = 120.0
SERVERS = {"teach": "learner", "find": "classifier"}
# A topic by which each node is seen to live, and what to say when it ends.
SIGNS_OF_LIFE = {
    "learner": ("model_info", "the learner ended during the call; see what it now knows"),
    "classifier": ("labels", "the classifier ended during the call"),
}


class _SharedActionClient(ActionClient):
    """rclpy drops a reply that comes before the sending thread has noted its request."""

    def __init__(self, node: Any, kind: type, name: str) -> None:
        self.sending = threading.Lock()
        super().__init__(node, kind, name, **GOALS)

    def take_data(self) -> Any:
        with self.sending:
            return super().take_data()


class RecallClient:
    """Calls block, and raise a `recall_core.RecallError` when refused.

    The client has its own ROS context and thread, so it is safe inside your nodes' callbacks.
    """

    def __init__(self, namespace: str = "recall") -> None:
        self._background = BackgroundNode("client", namespace)
        self._node = self._background.node
        self._clients = {
            kind: self._node.create_client(kind, name)
            for kind, name in {
                srv.AddViews: "add_views",
                srv.ClearViews: "clear_views",
                srv.UploadViews: "upload_views",
                srv.LearnUpload: "learn_upload",
                srv.LearnNewCategories: "learn_new_categories",
                srv.Calibrate: "calibrate",
                srv.Classify: "classify",
                srv.ForgetCategories: "forget_categories",
                srv.RenameCategory: "rename_category",
                srv.Undo: "undo",
            }.items()
        }
        self._actions = {
            "teach": _SharedActionClient(self._node, Teach, "teach"),
            "find": _SharedActionClient(self._node, Find, "find"),
        }
        self._info: ModelInfo | None = None
        self._version = self._crop_size = 0
        self._informed = threading.Condition()
        self._node.create_subscription(ModelInfo, "model_info", self._on_info, LATCHED)
        self._node.create_subscription(BackboneInfo, "backbone_info", self._on_backbone, LATCHED)
        self._background.start()

    @property
    def categories(self) -> list[str]:
        with self._informed:
            self._informed.wait_for(
                lambda: self._info and self._info.version >= self._version, DISCOVERY_SECONDS
            )
        self._version = 0  # another model may start again from there
        if self._info is None:
            raise NotReadyError(f"no learner is running in {self._node.get_namespace()}")
        return [category.name for category in self._info.categories]

    def teach(
        self,
        name: str,
        *,
        views: int = 0,
        track_id: int = 0,
        timeout: float = 0.0,
        progress: Progress = no_progress,
    ) -> LearnedCategory:
        """Learn what the camera sees. Ctrl-C cancels it on the robot too."""
        goal = Teach.Goal(names=[name], views=views, track_id=track_id, timeout=float(timeout))
        result = self._pursue(
            "teach", goal, timeout, lambda told: progress(told.stage, told.done, told.total)
        )
        return self._noted(result).categories[0]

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

    def teach_photos(self, images: Mapping[str, Iterable[Rgb]]) -> list[LearnedCategory]:
        """Learn one sequence from RGB uint8 arrays by name: all of it, or nothing."""
        reply = self._call(srv.LearnUpload, MAX_TIMEOUT, upload_id=self._upload(images))
        return list(self._noted(reply).categories)

    def calibrate(
        self,
        images: Mapping[str, Iterable[Rgb]] | None = None,
        *,
        false_alarms: float = FALSE_ALARMS,
    ) -> Calibration:
        """Fit `known` to this site, from images by name, or else from all staged views."""
        check_false_alarms(false_alarms)
        upload = "" if images is None else self._upload(images)
        reply = self._call(srv.Calibrate, upload_id=upload, false_alarms=float(false_alarms))
        self._noted(reply)
        return Calibration(*(getattr(reply, field.name) for field in fields(Calibration)))

    def reset_calibration(self) -> None:
        self._noted(self._call(srv.Calibrate, reset=True))

    def add_views(self, name: str, images: Iterable[Rgb] | None = None) -> int:
        """Stage RGB uint8 arrays, or else views from the camera. Return how many `name` has."""
        if images is None:
            return int(self._call(srv.AddViews, name=name).views_staged)
        staged = 0
        for batch in self._batches(images):
            staged = self._call(srv.AddViews, name=name, images=batch).views_staged
        return staged

    def clear_views(self, *names: str) -> None:
        """Drop the staged views of `names`, or all."""
        self._call(srv.ClearViews, names=list(names))

    def learn(self, *names: str) -> list[LearnedCategory]:
        """Learn the views staged for `names`, as one sequence."""
        reply = self._call(srv.LearnNewCategories, MAX_TIMEOUT, names=list(names))
        return list(self._noted(reply).categories)

    def classify(self, images: Iterable[Rgb] | None = None) -> list[Label]:
        """One label per image, or else per object in the next frame."""
        if images is None:
            return list(self._call(srv.Classify).labels)
        replies = (self._call(srv.Classify, images=batch) for batch in self._batches(images))
        return [label for reply in replies for label in reply.labels]

    def forget(self, *names: str) -> None:
        self._noted(self._call(srv.ForgetCategories, names=list(names)))

    def forget_all(self) -> None:
        self._noted(self._call(srv.ForgetCategories, all=True))

    def rename(self, name: str, new_name: str) -> None:
        self._noted(self._call(srv.RenameCategory, name=name, new_name=new_name))

    def undo(self, steps: int = 1) -> None:
        self._noted(self._call(srv.Undo, steps=steps))

    def close(self) -> None:
        self._background.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    def _call(self, kind: Any, seconds: float = REPLY_SECONDS, **given: Any) -> Any:
        request = kind.Request(**given)
        if kind is srv.Classify:
            return call(self._clients[kind], request, seconds)
        return call(self._clients[kind], request, seconds, self._same_node("learner"))

    def _pursue(self, action: str, goal: Any, seconds: float, told: Callable[[Any], None]) -> Any:
        client, server = self._actions[action], SERVERS[action]
        if not client.wait_for_server(DISCOVERY_SECONDS):
            raise NotReadyError(f"no {server} is running in {self._node.get_namespace()}")
        with client.sending:
            sent = client.send_goal_async(goal, lambda message: told(message.feedback))
        running = wait_for(sent, REPLY_SECONDS, action)
        try:
            with client.sending:
                finished = running.get_result_async()
            reply = wait_for(finished, seconds + REPLY_SECONDS, action, self._same_node(server))
        except NotReadyError:
            raise  # nobody is left to cancel it
        except BaseException:
            with client.sending:
                canceled = running.cancel_goal_async()
            wait_for(canceled, DISCOVERY_SECONDS, action)
            raise
        return checked(reply.result)

    def _upload(self, images: Mapping[str, Iterable[Rgb]]) -> str:
        upload = ""
        for name, photos in zip(names_of(images), images.values(), strict=True):
            reply = None
            for batch in self._batches(photos):
                reply = self._call(srv.UploadViews, upload_id=upload, name=name, images=batch)
                upload = reply.upload_id
            if reply is None:
                raise TooFewViewsError(f"there is no photo of {name!r}")
        return upload

    def _same_node(self, role: str) -> Check:
        """A node that is killed never answers, and neither does its successor."""
        sign, ended = SIGNS_OF_LIFE[role]
        topic = self._node.resolve_topic_name(sign)

        def publishers() -> set[bytes]:
            return {bytes(p.endpoint_gid) for p in self._node.get_publishers_info_by_topic(topic)}

        asked = publishers()

        def check() -> None:
            now = publishers()
            if asked and (not now or now - asked):
                raise NotReadyError(ended)
            asked.update(now)

        return check

    def _noted(self, reply: Any) -> Any:
        """`categories` waits for this version, as its topic may be slower than the reply."""
        self._version = reply.model_version
        return reply

    def _on_info(self, info: ModelInfo) -> None:
        with self._informed:
            self._info = info
            self._informed.notify_all()

    def _on_backbone(self, info: BackboneInfo) -> None:
        with self._informed:
            self._crop_size = crop_size(info)
            self._informed.notify_all()

    def _batches(self, images: Iterable[Rgb]) -> Iterable[list[Any]]:
        """Shrunk here as the feature node would, so that large photos need not travel."""
        photos = checked_images(images)
        with self._informed:
            if not self._informed.wait_for(lambda: self._crop_size, DISCOVERY_SECONDS):
                self._crop_size = CROP_SIZE  # an older feature node does not tell
        shrunk = (from_rgb(resize(image, self._crop_size)) for image in photos)
        return iter(lambda: list(islice(shrunk, IMAGES_PER_CALL)), [])
