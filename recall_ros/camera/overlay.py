"""The labels, drawn on the frame that they came from, while someone is looking."""

from sensor_msgs.msg import Image

from recall_core.geometry.frame import Frame
from recall_core.media.drawing import draw_tags
from recall_core.media.kept_frames import KeptFrames
from recall_ros.base.node import NEWEST, RecallNode
from recall_ros.base.settings import CameraSettings
from recall_ros.convert import messages
from recall_ros.convert.images import from_rgb
from recall_ros.msg import LabelArray


class Overlay:
    def __init__(self, node: RecallNode[CameraSettings]) -> None:
        self._node = node
        self._frames = KeptFrames()
        self._publisher = node.create_publisher(Image, "overlay", NEWEST)
        drawer = node.worker(self._draw)
        node.listen_when(lambda: self._frames, LabelArray, "labels", drawer.offer)

    def remember(self, frame: Frame) -> None:
        if self._publisher.get_subscription_count():
            self._frames.add(frame.stamp, frame.image)
        else:
            self._frames.clear()

    def _draw(self, labels: LabelArray) -> None:
        image = self._frames.take(messages.nanoseconds(labels.header))
        if image is None or not self._publisher.get_subscription_count():
            return
        tags = [messages.tag_of(label) for label in labels.labels]
        message = from_rgb(draw_tags(image, tags, self._node.settings.overlay_font))
        message.header = labels.header
        self._publisher.publish(message)
