"""vision_msgs in and out, wherever that package is installed."""

import math
from importlib.util import find_spec
from typing import Any

from recall_core.model.predictor import Predictor
from recall_core.vision.geometry import Box
from recall_ros.base.node import LATCHED, RESULTS, RecallNode
from recall_ros.msg import Label, LabelArray

AVAILABLE = find_spec("vision_msgs") is not None
if AVAILABLE:
    from vision_msgs import msg as vision


def detection_types() -> list[type]:
    return [vision.Detection2DArray] if AVAILABLE else []


def boxes_of(message: Any) -> list[Box]:
    """A detector's boxes, the surest first. A turned box becomes the upright one around it."""

    def score(detection: Any) -> float:
        return max((result.hypothesis.score for result in detection.results), default=0.0)

    boxes = []
    for detection in sorted(message.detections, key=score, reverse=True):
        box, centre = detection.bbox, detection.bbox.center
        x, y = centre.position.x, centre.position.y
        if math.isfinite(x + y + centre.theta + box.size_x + box.size_y):
            cos, sin = abs(math.cos(centre.theta)), abs(math.sin(centre.theta))
            width, height = box.size_x * cos + box.size_y * sin, box.size_x * sin + box.size_y * cos
            boxes.append(Box.around(x, y, width, height))
    return boxes


class VisionOutput:
    def __init__(self, node: RecallNode[Any]) -> None:
        self._node = node
        if AVAILABLE:
            self._detections = node.create_publisher(vision.Detection2DArray, "detections", RESULTS)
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

    def publish(self, labels: LabelArray) -> None:
        if AVAILABLE and self._detections.get_subscription_count():
            found = [_detection(labels.header, label) for label in labels.labels]
            self._detections.publish(
                vision.Detection2DArray(header=labels.header, detections=found)
            )


def _detection(header: Any, label: Label) -> Any:
    region, roi = label.region, label.region.roi
    detection = vision.Detection2D(header=header, id=str(region.track_id))
    detection.bbox.center.position.x = roi.x_offset + roi.width / 2
    detection.bbox.center.position.y = roi.y_offset + roi.height / 2
    detection.bbox.size_x, detection.bbox.size_y = float(roi.width), float(roi.height)
    result = vision.ObjectHypothesisWithPose()
    # These messages have no `known`, and a consumer would take the closest name for the truth.
    result.hypothesis.class_id = label.name if label.known else ""
    result.hypothesis.score = float(label.score)
    result.pose.pose.position = region.position
    detection.results = [result]
    return detection
