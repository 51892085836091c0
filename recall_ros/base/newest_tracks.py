"""The camera node's newest `tracks`, parsed only on demand: that costs as much as labelling."""

import math
import time
from typing import Any

from rclpy.serialization import deserialize_message

from recall_core.perception.finders.objects.finder import ObjectFinder
from recall_ros.base.node import NEWEST, RecallNode
from recall_ros.msg import Track, TrackArray

USUAL_AGE = 0.25  # seconds


class NewestTracks:
    def __init__(self, node: RecallNode[Any]) -> None:
        self._newest = self._serialized = b""
        self._parsed, self._parsed_at = TrackArray(), -math.inf
        node.create_subscription(TrackArray, "tracks", self._receive, NEWEST, raw=True)

    def get(self, age: float = USUAL_AGE) -> TrackArray:
        """One that was parsed up to `age` seconds ago will do. Empty until one has come."""
        newest, now = self._newest, time.monotonic()
        if newest is not self._serialized and now - self._parsed_at >= age:
            self._parsed = deserialize_message(newest, TrackArray)
            self._serialized, self._parsed_at = newest, now
        return self._parsed

    def are_found_objects(self) -> bool:
        return bool(self.get().crop_mode == ObjectFinder.name)

    def track(self, track_id: int) -> Track | None:
        """For what changes slowly, such as its size."""
        for age in (USUAL_AGE, 0):
            for track in self.get(age).tracks:
                if track.region.track_id == track_id:
                    return track
        return None

    def _receive(self, serialized: bytes) -> None:
        self._newest = serialized
