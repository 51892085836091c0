"""The feature node's engine: of the backbone that it was given, or else of the learner's model."""

import threading

from rclpy.wait_for_message import wait_for_message

from recall_core.backbones.engine import Engine
from recall_core.backbones.record import DEFAULT_BACKBONE
from recall_core.errors import RecallError
from recall_ros.base.node import LATCHED, RecallNode
from recall_ros.base.settings import FeatureSettings
from recall_ros.base.workers import Worker
from recall_ros.convert.errors import NotReadyError
from recall_ros.msg import ModelInfo

# Long enough for a learner that starts with us, so that no backbone is loaded in vain.
LEARNER_SECONDS = 3.0


class BackboneFollower:
    def __init__(self, node: RecallNode[FeatureSettings]) -> None:
        self._node = node
        self._announced = ""
        self._loading = threading.Lock()
        self.loaded: Engine | None = None
        self._loader = Worker[bool](lambda _: self._catch_up(), node.warn)
        node.create_subscription(ModelInfo, "model_info", self._on_model_info, LATCHED)

    def load(self) -> None:
        given = self._node.settings.backbone
        if not given and not self._announced:
            _, info = wait_for_message(
                ModelInfo,
                self._node,
                "model_info",
                qos_profile=LATCHED,
                time_to_wait=LEARNER_SECONDS,
            )
            self._announced = info.backbone if info else ""
        self.loaded = self._start(given or self._announced or DEFAULT_BACKBONE)

    def unload(self) -> None:
        self.loaded = None

    def engine(self) -> Engine:
        """Waits while another backbone loads."""
        self._catch_up()
        if (engine := self.loaded) is None:
            raise NotReadyError("the feature node is not configured")
        return engine

    def _on_model_info(self, info: ModelInfo) -> None:
        self._announced = info.backbone
        self._loader.offer(True)

    def _catch_up(self) -> None:
        with self._loading:
            wanted = "" if self._node.settings.backbone else self._announced
            if self.loaded is None or wanted in ("", self.loaded.id.name):
                return
            try:
                self.loaded = self._start(wanted)
            except RecallError:
                self._announced = ""  # or each frame would try again
                raise

    def _start(self, backbone: str) -> Engine:
        return Engine(backbone, self._node.settings.device, self._node.settings.precision)
