"""The `picture` topic: frames as small JPEGs, encoded only while someone is looking."""

import array
import time
from typing import Any

from recall_core.media.jpeg import fitted, to_jpeg
from recall_ros.base.node import NEWEST, RecallNode
from recall_ros.convert.images import to_rgb
from recall_ros.msg import Picture

LONGEST_SIDE = 960
SHORTEST_GAP = 0.085  # seconds: every third frame of a camera at 30 Hz, every second at 20


class PictureOutput:
    def __init__(self, node: RecallNode[Any]) -> None:
        self._publisher = node.create_publisher(Picture, "picture", NEWEST)
        self._encoder = node.worker(self._publish)
        self._due = 0.0

    def offer(self, frame: Any) -> None:
        """Each image as it arrives, so that neither the networks nor `max_rate` delay it."""
        now = time.monotonic()
        if now >= self._due and self._publisher.get_subscription_count():
            self._due = now + SHORTEST_GAP
            self._encoder.offer(frame)

    def _publish(self, frame: Any) -> None:
        header, image = frame.header, to_rgb(frame)
        jpeg = array.array("B", to_jpeg(fitted(image, LONGEST_SIDE)))
        height, width = image.shape[:2]
        self._publisher.publish(
            Picture(header=header, image_width=width, image_height=height, jpeg=jpeg)
        )
