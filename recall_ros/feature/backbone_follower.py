"""The feature node's engine: of the backbone that it was given, or else of the learner's model."""

import math
import threading
from dataclasses import asdict
from functools import partial
from pathlib import Path

from rclpy.wait_for_message import wait_for_message

from recall_core.networks.backbones.catalogue import DEFAULT_BACKBONE
from recall_core.networks.backbones.engine import Engine
from recall_core.networks.backbones.folder import locate
from recall_core.networks.backbones.whereabouts import noted_folder
from recall_ros.base.node import LATCHED, RecallNode
from recall_ros.base.settings import FeatureSettings
from recall_ros.base.workers import check_stopped, wait_until
from recall_ros.msg import BackboneInfo, ModelInfo

# Long enough for a learner that starts with us, so that no backbone is loaded in vain.
LEARNER_SECONDS = 3.0


class BackboneFollower:
    def __init__(self, node: RecallNode[FeatureSettings]) -> None:
        self._node = node
        self.loaded: Engine | None = None
        self._announced: ModelInfo | None = None
        self._followed: ModelInfo | None = None  # even if its backbone could not be loaded
        self._changed = threading.Condition()
        self._loader = node.worker(self._follow)
        self._info = node.create_publisher(BackboneInfo, "backbone_info", LATCHED)
        node.create_subscription(ModelInfo, "model_info", self._on_model_info, LATCHED)

    def load(self) -> None:
        given = self._node.settings.backbone
        if not given and self._announced is None:
            _, self._announced = wait_for_message(
                ModelInfo,
                self._node,
                "model_info",
                qos_profile=LATCHED,
                time_to_wait=LEARNER_SECONDS,
            )
        self._start(given or _backbone_of(self._announced) or DEFAULT_BACKBONE)

    def unload(self) -> None:
        self.loaded = None

    def catch_up(self) -> None:
        if self._announced is not None:
            self._loader.offer(self._announced)

    def engine(self) -> Engine:
        """Waits while another backbone loads."""
        with self._changed:
            wait_until(partial(self._changed.wait_for, self._has_followed), math.inf)
        assert self.loaded is not None  # while the node is active
        return self.loaded

    def _has_followed(self) -> bool:
        return self._followed is self._announced

    def _on_model_info(self, info: ModelInfo) -> None:
        self._announced = info
        self.catch_up()

    def _follow(self, info: ModelInfo) -> None:
        running = self.loaded.id.name if self.loaded else ""
        try:
            if not self._node.settings.backbone and info.backbone not in ("", running):
                self._start(_backbone_of(info))
        finally:
            check_stopped()
            with self._changed:
                self._followed = info
                self._changed.notify_all()

    def _start(self, backbone: str | Path) -> None:
        settings = self._node.settings
        engine = Engine(backbone, settings.device, settings.precision, settings.cpu_share)
        check_stopped()  # loading cannot be interrupted, and may have outlasted a cleanup
        self.loaded, size = engine, engine.backbone.preprocessing.size
        self._info.publish(BackboneInfo(**asdict(engine.id), image_size=size))


def _backbone_of(info: ModelInfo | None) -> str | Path:
    return locate(info.backbone, info.fingerprint, noted_folder(info.model_id)) if info else ""
