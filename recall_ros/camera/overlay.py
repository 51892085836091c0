"""The labels, drawn on the frame that they came from, while someone is looking."""

from collections import deque
from typing import Any

from sensor_msgs.msg import Image

from recall_core.arrays import Rgb
from recall_core.vision.drawing import draw_tags
from recall_ros.base.node import NEWEST, RecallNode
from recall_ros.base.settings import CameraSettings
from recall_ros.convert import messages
from recall_ros.convert.images import from_rgb
from recall_ros.msg import LabelArray

KEPT_FRAMES = 48


class Overlay:
    def __init__(self, node: RecallNode[CameraSettings]) -> None:
        self._node = node
        self._frames: deque[tuple[int, Rgb]] = deque(maxlen=KEPT_FRAMES)
        self._publisher = node.create_publisher(Image, "overlay", NEWEST)
        drawer = node.worker(self._draw)
        node.listen_when(lambda: self._frames, LabelArray, "labels", drawer.offer)

    def remember(self, header: Any, image: Rgb) -> None:
        if self._publisher.get_subscription_count():
            self._frames.append((messages.nanoseconds(header), image))
        else:
            self._frames.clear()

    def _draw(self, labels: LabelArray) -> None:
        frames, stamp = self._frames.copy(), messages.nanoseconds(labels.header)
        if not frames or not self._publisher.get_subscription_count():
            return
        # The closest frame stands in when the labels are older than all that are kept.
        _, image = min(reversed(frames), key=lambda frame: abs(frame[0] - stamp))
        tags = [messages.tag_of(label) for label in labels.labels]
        message = from_rgb(draw_tags(image, tags, self._node.settings.overlay_font))
        message.header = labels.header
        self._publisher.publish(message)
