"""A label's place in the camera's frame, with the size that `tracks` gives."""

import math
import time
from typing import Any

from rclpy.serialization import deserialize_message

from recall_core.live.places import Place, Vector
from recall_ros.base.node import NEWEST, RecallNode
from recall_ros.classifier.transforms import frame_name
from recall_ros.convert.messages import nanoseconds
from recall_ros.convert.places import vector_of
from recall_ros.msg import Label, TrackArray

SIZE_SECONDS = 0.25  # sizes change slowly, and parsing `tracks` costs as much as labelling


class Locator:
    def __init__(self, node: RecallNode[Any]) -> None:
        self._newest = self._parsed = b""
        self._parsed_at = 0.0
        self._sizes: dict[int, Vector | None] = {}
        node.create_subscription(TrackArray, "tracks", self._on_tracks, NEWEST, raw=True)

    def place(self, header: Any, label: Label) -> Place | None:
        region = label.region
        position = vector_of(region.position)
        if not (region.has_position and math.isfinite(sum(position))):
            return None
        size = self._size(region.track_id)
        return Place(frame_name(header.frame_id), nanoseconds(header), position, size=size)

    def _on_tracks(self, serialized: bytes) -> None:
        self._newest = serialized

    def _size(self, track_id: int) -> Vector | None:
        newest, now = self._newest, time.monotonic()
        due = track_id not in self._sizes or now - self._parsed_at > SIZE_SECONDS
        if due and newest is not self._parsed:
            self._sizes = {
                track.region.track_id: vector_of(track.size) if track.has_size else None
                for track in deserialize_message(newest, TrackArray).tracks
            }
            self._parsed, self._parsed_at = newest, now
        return self._sizes.get(track_id)
