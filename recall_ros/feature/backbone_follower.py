"""The feature node's engine: of the backbone that it was given, or else of the learner's model."""

import json
import math
import threading
from dataclasses import asdict
from functools import partial
from pathlib import Path

from rclpy.wait_for_message import wait_for_message
from std_msgs.msg import String

from recall_core.networks.backbones.engine import Engine
from recall_core.networks.backbones.folder import locate
from recall_ros.base.node import LATCHED, RecallNode
from recall_ros.base.settings import FeatureSettings
from recall_ros.base.workers import check_stopped, wait_until
from recall_ros.msg import BackboneInfo

TOPIC = "model_backbone"  # from the learner: its name, fingerprint and exported folder, as JSON
# Long enough for a learner that starts with us, so that no backbone is loaded in vain.
LEARNER_SECONDS = 3.0


class BackboneFollower:
    def __init__(self, node: RecallNode[FeatureSettings]) -> None:
        self._node = node
        self.loaded: Engine | None = None
        self._announced: String | None = None
        self._followed: String | None = None  # even if its backbone could not be loaded
        self._changed = threading.Condition()
        self._loader = node.worker(self._follow)
        self._info = node.create_publisher(BackboneInfo, "backbone_info", LATCHED)
        node.create_subscription(String, TOPIC, self._on_announcement, LATCHED)

    def load(self) -> None:
        given: str | Path = self._node.settings.backbone
        if not given and self._announced is None:
            _, self._announced = wait_for_message(
                String, self._node, TOPIC, qos_profile=LATCHED, time_to_wait=LEARNER_SECONDS
            )
        if not given and self._announced is not None:
            given = _backbone_of(self._announced)
        self._start(given or self._node.settings.default_backbone)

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

    def _on_announcement(self, told: String) -> None:
        self._announced = told
        self.catch_up()

    def _follow(self, told: String) -> None:
        try:
            _, fingerprint, _ = json.loads(told.data)
            is_running = self.loaded and self.loaded.id.fingerprint == fingerprint
            if not self._node.settings.backbone and not is_running:
                self._start(_backbone_of(told))
        finally:
            check_stopped()
            with self._changed:
                self._followed = told
                self._changed.notify_all()

    def _start(self, backbone: str | Path) -> None:
        settings = self._node.settings
        engine = Engine(backbone, settings.device, settings.precision, settings.cpu_share)
        check_stopped()  # loading cannot be interrupted, and may have outlasted a cleanup
        self.loaded, size = engine, engine.backbone.preprocessing.size
        self._info.publish(BackboneInfo(**asdict(engine.id), image_size=size))


def _backbone_of(told: String) -> str | Path:
    """The learner's folder counts only if this host has that very backbone there."""
    name, fingerprint, folder = json.loads(told.data)
    return locate(name, fingerprint, Path(folder) if folder else None)
