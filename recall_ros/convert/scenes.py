"""A frame's objects, as the message between the nodes and as labels."""

import array
from typing import Any

import numpy as np
from std_msgs.msg import Header

from recall_core.errors import InvalidInputError
from recall_core.model.predictor import Guess, check_features
from recall_core.networks.backbones.record import BackboneId
from recall_core.perception.finders.registry import FINDERS
from recall_core.perception.objects import Objects, Scene
from recall_ros import msg
from recall_ros.convert import messages
from recall_ros.convert.places import time_of

FLAGS = ("mode", "max_objects", "complete", "fell_back", "depth_missed")
# Those that travel: how each is stored, and the shape of a row.
COLUMNS: dict[str, tuple[str, tuple[int, ...]]] = {
    "corners": ("d", (4,)),
    "ratings": ("d", ()),
    "parts": ("B", ()),
    "ids": ("I", ()),
    "motions": ("d", ()),
    "positions": ("d", (3,)),
    "sizes": ("d", (3,)),
    "views": ("q", ()),
    "appearances": ("q", ()),
    "ages": ("d", ()),
    "features": ("f", ()),
}


def header_of(scene: Scene) -> Header:
    return Header(stamp=time_of(scene.stamp), frame_id=scene.frame_id)


def scene_message(scene: Scene) -> msg.Scene:
    fields: dict[str, Any] = {flag: getattr(scene, flag) for flag in FLAGS}
    for name, (code, _) in COLUMNS.items():
        fields[name] = array.array(code, getattr(scene.objects, name).astype(code).tobytes())
    if scene.backbone:
        fields |= {"backbone": scene.backbone.name, "fingerprint": scene.backbone.fingerprint}
        fields["dimension"] = scene.backbone.dimension
    return msg.Scene(header=header_of(scene), size=scene.size, **fields)


def scene_of(message: msg.Scene) -> Scene:
    columns: dict[str, Any] = {}
    count = len(message.ids)
    for name, (code, row) in COLUMNS.items():
        shape = (count, message.dimension) if name == "features" else (count, *row)
        if len(values := getattr(message, name)) != np.prod(shape):
            raise InvalidInputError(f"{len(values)} {name} do not fit {count} objects")
        columns[name] = np.frombuffer(values, code).reshape(shape)
    columns["parts"] = columns["parts"] > 0
    objects = Objects.at(**columns)
    inside = (objects.corners >= 0) & (objects.corners <= np.tile(message.size, 2))
    if message.mode not in FINDERS or not inside.all():
        raise InvalidInputError("a scene has an unknown crop mode, or a box outside its image")
    backbone = None
    if message.backbone:
        backbone = BackboneId(message.backbone, message.fingerprint, message.dimension)
        check_features(objects.features, backbone)
    width, height = message.size.tolist()
    return Scene(
        objects,
        (width, height),
        backbone=backbone,
        stamp=messages.nanoseconds(message.header),
        frame_id=message.header.frame_id,
        **{flag: getattr(message, flag) for flag in FLAGS},
    )


def labels_of(objects: Objects) -> list[msg.Label]:
    guesses = map(Guess, objects.names, objects.scores.tolist(), objects.known.tolist())
    regions = map(messages.region, objects.boxes, objects.ids.tolist(), objects.positions)
    return list(map(messages.label, guesses, regions))
