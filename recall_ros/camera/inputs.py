"""Subscriptions that take their type and reliability from whoever publishes."""

from collections.abc import Callable
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from recall_ros.base.node import RecallNode
from recall_ros.convert.encodings.transports import WAY_OUT
from recall_ros.convert.messages import type_name

_Choice = tuple[str, type, ReliabilityPolicy, DurabilityPolicy]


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
        self._choice: _Choice | None = None
        self._subscription: Any = None

    @property
    def connected(self) -> bool:
        return self._choice is not None

    @property
    def topic(self) -> str:
        return self._choice[0] if self._choice else ""

    def follow_publishers(self) -> None:
        choice = self._choose()
        if choice != self._choice:
            self.close()
            if choice is not None:
                topic, kind, reliability, durability = choice
                qos = QoSProfile(depth=2, reliability=reliability, durability=durability)
                self._subscription = self._node.create_subscription(
                    kind, topic, self._callback, qos
                )
            self._choice = choice

    def close(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription = self._choice = None

    def _choose(self) -> _Choice | None:
        for topic in self._topics:
            publishers = self._node.get_publishers_info_by_topic(topic)
            usable = [info for info in publishers if info.topic_type in self._kinds]
            if len(usable) > 1:
                names = sorted(f"{i.node_namespace.rstrip('/')}/{i.node_name}" for i in usable)
                self._node.warn(
                    f"{topic} has several publishers, which get mixed: {', '.join(names)}. "
                    "Give each camera its own topic"
                )
            if usable:
                offers = [info.qos_profile for info in usable]
                return topic, self._kinds[usable[0].topic_type], *self._policies(offers)
            if publishers and self._kinds:
                self._node.warn(
                    f"{topic} carries {publishers[0].topic_type}, not {' or '.join(self._kinds)}"
                    + (f"; {WAY_OUT}" if "Packet" in publishers[0].topic_type else "")
                )
        return None

    def _policies(self, offers: list[QoSProfile]) -> tuple[ReliabilityPolicy, DurabilityPolicy]:
        """The most that every publisher offers. A camera_info may be latched, and sent once."""
        reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        if self._reliability != "auto":
            reliable = self._reliability == "reliable"
        latched = all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
        return (
            ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
