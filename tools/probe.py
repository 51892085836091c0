"""A node outside the graph, as the demo and the tests need: it plays the camera, and listens."""

import itertools
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from sensor_msgs.msg import Image

from recall_core.arrays import Rgb
from recall_ros.base.calls import client_of, wait_for
from recall_ros.client.background_node import BackgroundNode
from recall_ros.convert.images import from_rgb
from recall_ros.msg import LabelArray

Value = TypeVar("Value")
PATIENCE = 60.0


def until(condition: Callable[[], Value | None], what: str, seconds: float = PATIENCE) -> Value:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:g} s for {what}")
        time.sleep(0.02)
    return value


class Probe:
    def __init__(self, namespace: str) -> None:
        self._background = BackgroundNode("probe", namespace)
        self.node = self._background.node
        self._publishers: dict[str, Any] = {}
        self._clients: dict[str, Any] = {}
        self.labels = self.record(LabelArray, "labels")
        self._background.start()

    def record(self, kind: type, topic: str, qos: Any = 50, kept: int = 5000) -> deque[Any]:
        received: deque[Any] = deque(maxlen=kept)
        self.node.create_subscription(kind, topic, lambda message: received.append(message), qos)
        return received

    def publisher(self, kind: type, topic: str, qos: Any = 5) -> Any:
        """Returned once someone listens."""
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(kind, topic, qos)
        until(self._publishers[topic].get_subscription_count, f"a subscriber of {topic}")
        return self._publishers[topic]

    def unplug(self) -> None:
        """Remove every publisher, and wait until the camera node has let go of them."""
        topics = [self.node.resolve_topic_name(t) for t in self._publishers if "/clock" not in t]
        while self._publishers:
            self.node.destroy_publisher(self._publishers.popitem()[1])
        until(lambda: not any(map(self.node.count_subscribers, topics)), "the camera node")

    def call(self, kind: Any, service: str, **fields: Any) -> Any:
        if service not in self._clients:
            self._clients[service] = client_of(self.node, kind, service)
        client = self._clients[service]
        until(client.service_is_ready, service)
        return wait_for(client.call_async(kind.Request(**fields)), 2 * PATIENCE, service)

    def show(self, image: Any, topic: str = "image", stamp: Any = None, **beside: Any) -> Any:
        """Publish one frame, and other messages by topic with the same header. Return that."""
        message = image if hasattr(image, "header") else from_rgb(image)
        publishers = [
            (self.publisher(type(m), t), m) for t, m in {**beside, topic: message}.items()
        ]
        message.header.stamp = stamp or self.node.get_clock().now().to_msg()
        message.header.frame_id = "camera"
        for publisher, each in publishers:
            each.header = message.header
            publisher.publish(each)
        return message.header

    def labels_of(self, image: Any, version: int = 0, **how: Any) -> LabelArray:
        """Show one frame, again if it gets lost, until that version of the model labels it."""

        def attempt() -> LabelArray | None:
            stamp = self.show(image, **how).stamp
            try:
                labels = until(lambda: self._labels_at(stamp), "labels", 3.0)
            except TimeoutError:
                return None
            return labels if labels.model_version >= version else None

        self.labels.clear()
        return until(attempt, "the labels of a frame")

    @contextmanager
    def streaming(
        self, images: Iterable[Rgb | Image], rate: float = 10, **how: Any
    ) -> Iterator[None]:
        """Loop over `images` as a camera would."""
        stopped = threading.Event()

        def stream() -> None:
            due = time.monotonic()
            for image in itertools.cycle(images):
                self.show(image, **how)
                due = max(due + 1 / rate, time.monotonic())
                if stopped.wait(due - time.monotonic()):
                    return

        thread = threading.Thread(target=stream, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopped.set()
            thread.join()

    def close(self) -> None:
        self._background.close()

    def _labels_at(self, stamp: Any) -> LabelArray | None:
        return next(
            (got for got in reversed(self.labels.copy()) if got.header.stamp == stamp), None
        )
