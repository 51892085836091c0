"""`set_threshold`, and the topic by which the classifier hears of it after any restart."""

import threading
from collections.abc import Callable
from typing import Any

from recall_core.errors import StoreError
from recall_core.teaching.teacher import Teacher
from recall_core.teaching.threshold import save_threshold, saved_threshold
from recall_ros.base.node import LATCHED, RecallNode
from recall_ros.base.settings import LearnerSettings
from recall_ros.learner.services import Services
from recall_ros.msg import SavedThreshold
from recall_ros.srv import SetThreshold


class ThresholdService(Services):
    def __init__(self, node: RecallNode[LearnerSettings], teacher: Callable[[], Teacher]) -> None:
        super().__init__(node, teacher)
        self._publisher = node.create_publisher(SavedThreshold, "saved_threshold", LATCHED)
        self._lock = threading.Lock()  # so that the file and the topic end up alike
        node.serve(SetThreshold, "set_threshold", self._set)

    def start(self) -> None:
        try:
            self._announce(saved_threshold(self._teacher.store.folder))
        except StoreError as error:
            self._node.warn(error)

    def _set(self, request: Any, reply: Any) -> None:
        threshold = None if request.reset else request.threshold
        with self._lock:
            save_threshold(self._teacher.store.folder, threshold)
            self._announce(threshold)
        reply.message = "removed the threshold" if request.reset else f"saved {threshold:g}"

    def _announce(self, threshold: float | None) -> None:
        saved = threshold is not None
        self._publisher.publish(SavedThreshold(saved=saved, threshold=threshold or 0.0))
