"""A label's place in the camera's frame, with the size that `tracks` gives."""

import math
from typing import Any

from recall_core.geometry.places import Place
from recall_ros.base.newest_tracks import NewestTracks
from recall_ros.classifier.transforms import frame_name
from recall_ros.convert.messages import nanoseconds
from recall_ros.convert.places import vector_of
from recall_ros.msg import Label


class Locator:
    def __init__(self, tracks: NewestTracks) -> None:
        self._tracks = tracks

    def place(self, header: Any, label: Label) -> Place | None:
        region = label.region
        position = vector_of(region.position)
        if not (region.has_position and math.isfinite(sum(position))):
            return None
        track = self._tracks.track(region.track_id)
        size = vector_of(track.size) if track and track.has_size else None
        return Place(frame_name(header.frame_id), nanoseconds(header), position, size=size)
