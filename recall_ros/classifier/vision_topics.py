"""Labels as vision_msgs, wherever that package is installed."""

from typing import Any

from recall_core.model.predictor import Predictor
from recall_core.perception.objects import Scene
from recall_ros.base.node import LATCHED, RESULTS, RecallNode
from recall_ros.convert.vision import AVAILABLE, detection_3d_of, detection_of
from recall_ros.msg import LabelArray

if AVAILABLE:
    from vision_msgs import msg as vision


class VisionOutput:
    def __init__(self, node: RecallNode[Any]) -> None:
        self._node = node
        if AVAILABLE:
            self._detections = node.create_publisher(vision.Detection2DArray, "detections", RESULTS)
            self._boxes = node.create_publisher(vision.Detection3DArray, "detections_3d", RESULTS)
            self._info = node.create_publisher(vision.VisionInfo, "vision_info", LATCHED)
        else:
            node.get_logger().info("vision_msgs is not installed: no detections or vision_info")

    def announce(self, predictor: Predictor) -> None:
        if AVAILABLE:
            info = vision.VisionInfo(
                method=f"recall_ros {predictor.method} on {predictor.backbone.name}",
                database_location=self._node.resolve_topic_name("model_info"),
                database_version=predictor.version,
            )
            info.header.stamp = self._node.get_clock().now().to_msg()
            self._info.publish(info)

    def publish(self, labels: LabelArray, scene: Scene) -> None:
        if AVAILABLE and self._detections.get_subscription_count():
            found = [detection_of(labels.header, label) for label in labels.labels]
            self._detections.publish(
                vision.Detection2DArray(header=labels.header, detections=found)
            )
        if AVAILABLE and self._boxes.get_subscription_count():
            placed = [
                detection_3d_of(labels.header, label, place)
                for label, place in zip(labels.labels, scene.places(), strict=True)
                if place
            ]
            self._boxes.publish(vision.Detection3DArray(header=labels.header, detections=placed))
