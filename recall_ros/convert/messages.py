"""Our messages to and from the core's types."""

import array
from collections.abc import Mapping
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from sensor_msgs.msg import RegionOfInterest

from recall_core.arrays import Floats
from recall_core.backbones.record import BackboneId
from recall_core.errors import InvalidInputError
from recall_core.model.predictor import check_features
from recall_core.vision.drawing import Tag
from recall_core.vision.geometry import Box
from recall_ros.msg import Category, FeatureArray, Label, Region


def nanoseconds(header: Any) -> int:
    return int(header.stamp.sec * 10**9 + header.stamp.nanosec)


def region(box: Box, track_id: int = 0, position: Floats | None = None) -> Region:
    message = Region(
        roi=RegionOfInterest(x_offset=box.x, y_offset=box.y, width=box.width, height=box.height),
        track_id=track_id,
    )
    if position is not None:
        x, y, z = position.tolist()
        message.has_position, message.position = True, Point(x=x, y=y, z=z)
    return message


def box_of(message: Region) -> Box:
    roi = message.roi
    return Box(roi.x_offset, roi.y_offset, roi.width, roi.height)


def tag_of(label: Label) -> Tag:
    return Tag(box_of(label.region), label.region.track_id, label.name, label.score, label.known)


def feature_array(features: Floats, backbone: BackboneId) -> FeatureArray:
    return FeatureArray(
        backbone=backbone.name,
        fingerprint=backbone.fingerprint,
        dimension=backbone.dimension,
        values=array.array("f", features.astype(np.float32).tobytes()),
    )


def features_of(message: FeatureArray, backbone: BackboneId) -> Floats:
    """One row per region, if they are sound and of the model's `backbone`."""
    backbone.require(BackboneId(message.backbone, message.fingerprint, message.dimension))
    rows = len(message.regions)
    if len(message.values) != rows * backbone.dimension:
        raise InvalidInputError(f"{len(message.values)} values do not fit {rows} regions")
    features = np.frombuffer(message.values, np.float32).reshape(rows, backbone.dimension)
    check_features(features, backbone)
    return features


def categories(views: Mapping[str, int]) -> list[Category]:
    return [Category(name=name, views=count) for name, count in views.items()]
