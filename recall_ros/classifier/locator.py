"""A label's place in the camera's frame, with the size that `tracks` gives."""

import math
from typing import Any

from recall_core.live.places import Place, Vector
from recall_ros.base.newest_tracks import NewestTracks
from recall_ros.classifier.transforms import frame_name
from recall_ros.convert.messages import nanoseconds
from recall_ros.convert.places import vector_of
from recall_ros.msg import Label, Track


class Locator:
    def __init__(self, tracks: NewestTracks) -> None:
        self._tracks = tracks

    def place(self, header: Any, label: Label) -> Place | None:
        region = label.region
        position = vector_of(region.position)
        if not (region.has_position and math.isfinite(sum(position))):
            return None
        size = self._size(region.track_id)
        return Place(frame_name(header.frame_id), nanoseconds(header), position, size=size)

    def _size(self, track_id: int) -> Vector | None:
        def among(tracks: list[Track]) -> Track | None:
            return next((track for track in tracks if track.region.track_id == track_id), None)

        # Sizes change slowly.
        track = among(self._tracks.get().tracks) or among(self._tracks.get(age=0).tracks)
        return vector_of(track.size) if track and track.has_size else None
