"""Our messages to and from the core's types."""

import array
from collections.abc import Mapping
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Vector3
from sensor_msgs.msg import RegionOfInterest

from recall_core.arrays import Floats
from recall_core.errors import InvalidInputError
from recall_core.geometry.boxes import Box
from recall_core.live.scene import Detection
from recall_core.media.drawing import Tag
from recall_core.model.predictor import Guess, check_features
from recall_core.model.views import Views
from recall_core.networks.backbones.record import CROP_SIZE, BackboneId
from recall_core.teaching.capture import FrameFeatures, Origin
from recall_core.teaching.choosing import Shown
from recall_core.teaching.lesson import Lesson
from recall_ros.msg import (
    BackboneInfo,
    Category,
    FeatureArray,
    Label,
    LearnedCategory,
    Region,
    Track,
    ViewOrigin,
)

MAX_CROP_SIZE = 2048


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


def track(seen: Detection) -> Track:
    message = Track(
        region=region(seen.box, seen.track_id, seen.position),
        likelihood=seen.likelihood,
        motion=seen.motion,
    )
    if seen.size is not None:
        x, y, z = seen.size.tolist()
        message.has_size, message.size = True, Vector3(x=x, y=y, z=z)
    return message


def shown(message: Track) -> Shown:
    place = message.region
    distance = place.position.z if place.has_position else None
    return Shown(box_of(place), message.likelihood, message.motion, distance)


def box_of(message: Region) -> Box:
    roi = message.roi
    return Box(roi.x_offset, roi.y_offset, roi.width, roi.height)


def label(guess: Guess, place: Region) -> Label:
    return Label(name=guess.label, score=guess.score, known=guess.known, region=place)


def tag_of(label: Label) -> Tag:
    return Tag(box_of(label.region), label.region.track_id, label.name, label.score, label.known)


def crop_size(backbone: BackboneInfo) -> int:
    """The side at which images travel to that backbone."""
    return min(max(CROP_SIZE, int(backbone.image_size)), MAX_CROP_SIZE)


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


def frame_features(message: FeatureArray, backbone: BackboneId) -> FrameFeatures:
    features, sharpness = features_of(message, backbone), np.asarray(message.sharpness)
    if len(sharpness) != len(features) or not np.isfinite(sharpness).all():
        raise InvalidInputError("the features need one finite sharpness per region")
    boxes = {region.track_id: box_of(region) for region in message.regions}
    size, stamp = (message.image_width, message.image_height), nanoseconds(message.header)
    return FrameFeatures(boxes, size, features, sharpness, stamp=stamp)


def view_origin(origin: Origin) -> ViewOrigin:
    seconds, rest = divmod(origin.stamp, 10**9)
    return ViewOrigin(stamp=Time(sec=seconds, nanosec=rest), track_id=origin.track_id)


def learned_category(lesson: Lesson, views: Views) -> LearnedCategory:
    return LearnedCategory(
        name=lesson.name,
        track_id=views.track_id,
        views_seen=views.seen,
        views_kept=lesson.views,
        most_like=lesson.most_like,
        similarity=lesson.similarity,
        confusable=lesson.confusable,
    )


def categories(views: Mapping[str, int]) -> list[Category]:
    return [Category(name=name, views=count) for name, count in views.items()]


def type_name(kind: type) -> str:
    return f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"
