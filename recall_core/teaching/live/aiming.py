"""Watching a camera's objects until it is clear which one is being shown."""

import numpy as np

from recall_core.errors import UnclearObjectError
from recall_core.geometry.boxes import box_at, centres, corners_of, overlaps
from recall_core.perception.finders.registry import FINDERS
from recall_core.perception.objects import Objects, Scene
from recall_core.perception.settings import Aiming
from recall_core.teaching.choosing import meant, movement, prominence

LISTED_TRACKS = 8


class Aim:
    def __init__(self, track_id: int, checked: bool = False) -> None:
        """0 for whichever object is meant. If a person will have `checked` the crops, a given
        track is only where to begin: one seldom lasts while its object is turned.
        """
        self.track_id, self._given = track_id, bool(track_id) and not checked
        self._tapped = bool(track_id) and checked
        self._since: float | None = None
        self._favourite = 0, 0.0  # a track, and since when
        self._own: Objects | None = None  # its row, as it was last seen
        self._beside: Objects | None = None  # all of that frame
        self._unclear: Scene | None = None

    def settled(self, scene: Scene, now: float) -> bool:
        """Whether views may be taken from this frame. Refuses when it has waited long enough."""
        self._since = now if self._since is None else self._since
        objects, chooses, on_target = scene.objects, FINDERS[scene.mode].has_network, True
        if self._tapped:
            self._follow_successor(objects)
        if chooses and not self._given:
            on_target = self._choose(objects[~objects.parts], scene.size, now, now - self._since)
        elif objects and not self.track_id and not scene.fell_back:
            off_centre = np.linalg.norm(centres(objects.corners) - np.divide(scene.size, 2), axis=1)
            self.track_id = int(objects.ids[off_centre.argmin()])
        if self.track_id in objects.ids:
            self._own, self._beside = objects[objects.ids == self.track_id], objects
        if not scene.fell_back and (self.track_id or not chooses):
            self._since, self._unclear = now, None
            return on_target and self.track_id in objects.ids
        self._unclear = scene
        if now - self._since > Aiming.PATIENCE:
            self.require_settled()
        return False

    def require_settled(self) -> None:
        if (scene := self._unclear) is None:
            return
        if scene.fell_back:
            raise UnclearObjectError(
                "the crop mode needs depth and gets none, so there is no object to teach; "
                "check depth_topic, or set crop_mode to objects or center"
            )
        if not (shown := scene.objects[~scene.objects.parts]):
            raise UnclearObjectError("no object is in view; hold it up before the camera")
        shown = shown[np.argsort(-prominence(shown, scene.size), kind="stable")[:LISTED_TRACKS]]
        places = zip(shown.ids, centres(shown.corners), strict=True)
        raise UnclearObjectError(
            "there is no telling which object is meant; move it, or give its track_id: "
            + ", ".join(f"{track} (at {x:.0f}, {y:.0f})" for track, (x, y) in places)
        )

    def _follow_successor(self, objects: Objects) -> None:
        """A thing that is turned may lose its track, and get a new one in the same place."""
        if self._own and self._beside and self.track_id not in objects.ids:
            new = objects[~np.isin(objects.ids, self._beside.ids)]
            shared = overlaps(self._own.corners, new.corners)[0]
            if shared.max(initial=0) > Aiming.SAME_PLACE:
                self.track_id = int(new.ids[shared.argmax()])

    def _choose(self, shown: Objects, size: tuple[int, int], now: float, waited: float) -> bool:
        """False while another track is about to take over."""
        row = meant(shown, size, only_moved=waited < Aiming.MOTION_FIRST)
        in_hand = self._in_hand(shown, size)
        track = in_hand or (0 if row is None else int(shown.ids[row]))
        if track != self._favourite[0]:
            self._favourite = track, now
        if track and now - self._favourite[1] >= Aiming.STEADY:
            # A thing that is turned may get a new track, but another thing must not take over.
            there = shown.corners[shown.ids == track]
            in_place = not self._own or overlaps(self._own.corners, there) > Aiming.SAME_PLACE
            if in_hand or in_place or (self._tapped and self.track_id not in shown.ids):
                self.track_id = track
        return in_hand in (0, self.track_id)

    def _in_hand(self, shown: Objects, size: tuple[int, int]) -> int:
        """While the own track moves, the best one beside it: a part or a hand may have its id."""
        if not self._own or self._own.motions[0] <= Aiming.LEAST_MOTION:
            return 0
        reach = corners_of([box_at(self._own.corners[0]).scaled(Aiming.SAME_HAND)])
        weights = movement(shown, size) * (overlaps(reach, shown.corners)[0] > 0)
        return int(shown.ids[weights.argmax()]) if weights.any() else 0
