"""Subscriptions that take their type and reliability from whoever publishes."""

from collections.abc import Callable
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from recall_ros.node import RecallNode


def type_name(kind: type) -> str:
    return f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"


class Input:
    """A reliable reader gets nothing from a best-effort camera, and a best-effort reader loses
    most large frames of a reliable one. So neither can be the fixed default.
    """

    def __init__(
        self,
        node: RecallNode[Any],
        topics: list[str],
        kinds: list[type],
        reliability: str,
        callback: Callable[[Any], None],
    ) -> None:
        """Listens to the first of `topics` that someone publishes as one of `kinds`."""
        self._node, self._reliability, self._callback = node, reliability, callback
        self._topics = topics
        self._kinds = {type_name(kind): kind for kind in kinds}
        self._choice: tuple[str, type, bool] | None = None
        self._subscription: Any = None

    @property
    def connected(self) -> bool:
        return self._choice is not None

    def follow_publishers(self) -> None:
        choice = self._choose()
        if choice != self._choice:
            self.close()
            if choice is not None:
                topic, kind, reliable = choice
                policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
                qos = QoSProfile(depth=2, reliability=policy)
                self._subscription = self._node.create_subscription(
                    kind, topic, self._callback, qos
                )
            self._choice = choice

    def close(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription = self._choice = None

    def _choose(self) -> tuple[str, type, bool] | None:
        for topic in self._topics:
            publishers = self._node.get_publishers_info_by_topic(topic)
            usable = [info for info in publishers if info.topic_type in self._kinds]
            if usable:
                offered = {info.qos_profile.reliability for info in usable}
                reliable = offered == {ReliabilityPolicy.RELIABLE}
                if self._reliability != "auto":
                    reliable = self._reliability == "reliable"
                return topic, self._kinds[usable[0].topic_type], reliable
            if publishers and self._kinds:
                self._node.warn(
                    f"{topic} carries {publishers[0].topic_type}, not {' or '.join(self._kinds)}"
                )
        return None
