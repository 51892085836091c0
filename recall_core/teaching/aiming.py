"""Watching a camera's objects until it is clear which one is being shown."""

from recall_core.errors import UnclearObjectError
from recall_core.geometry.boxes import Box
from recall_core.teaching.capture import FrameFeatures
from recall_core.teaching.choosing import LEAST_MOTION, Shown, meant, movement, prominence

# Seconds.
MOTION_FIRST = 1.2  # until then only a moved object counts, as motion takes time to show
STEADY = 0.6  # for so long, one object must be the one that is meant
PATIENCE = 5.0
SAME_PLACE = 0.3  # the overlap of two tracks of one object
SAME_HAND = 1.5  # the scale of a box, within which all that moves is one thing
LISTED_TRACKS = 8


class Aim:
    def __init__(self, track_id: int, checked: bool = False) -> None:
        """0 for whichever object is meant. If a person will have `checked` the crops, a given
        track is only where to begin: one seldom lasts while its object is turned.
        """
        self.track_id, self._given = track_id, bool(track_id) and not checked
        self._succession = Succession() if track_id and checked else None
        self._since: float | None = None
        self._favourite = 0, 0.0  # a track, and since when
        self._own: Shown | None = None  # as the track was last seen
        self._unclear: FrameFeatures | None = None

    def settled(self, frame: FrameFeatures, now: float) -> bool:
        """Whether views may be taken from this frame. Refuses when it has waited long enough."""
        self._since = now if self._since is None else self._since
        if self._succession:
            self.track_id = self._succession.follow(self.track_id, frame)
        on_target = True
        if frame.shown is not None and not self._given:
            on_target = self._choose(frame.shown, frame.size, now, now - self._since)
        if not frame.fell_back and (frame.shown is None or self.track_id):
            self._since, self._unclear = now, None
            return on_target
        self._unclear = frame
        if now - self._since > PATIENCE:
            self.require_settled()
        return False

    def _choose(
        self, shown: dict[int, Shown], size: tuple[int, int], now: float, waited: float
    ) -> bool:
        """False while another track is about to take over."""
        row = meant(list(shown.values()), size, only_moved=waited < MOTION_FIRST)
        in_hand = self._in_hand(shown, size)
        track = in_hand or (0 if row is None else list(shown)[row])
        if track != self._favourite[0]:
            self._favourite = track, now
        # A thing that is turned may get a new track, but another thing must not take over.
        own = self._own
        in_place = track and (own is None or own.box.overlap(shown[track].box) > SAME_PLACE)
        instead = track and self._succession and self.track_id not in shown
        if (in_hand or in_place or instead) and now - self._favourite[1] >= STEADY:
            self.track_id = track
        self._own = shown.get(self.track_id, own)
        return in_hand in (0, self.track_id)

    def _in_hand(self, shown: dict[int, Shown], size: tuple[int, int]) -> int:
        """While the own track moves, the best one beside it: a part or a hand may have its id."""
        if self._own is None or self._own.motion <= LEAST_MOTION:
            return 0
        reach = self._own.box.scaled(SAME_HAND)
        near = {track: each for track, each in shown.items() if reach.overlap(each.box)}
        weights = movement(list(near.values()), size)
        return list(near)[weights.argmax()] if weights.any() else 0

    def require_settled(self) -> None:
        if (frame := self._unclear) is None:
            return
        if frame.fell_back:
            raise UnclearObjectError(
                "the crop mode needs depth and gets none, so there is no object to teach; "
                "check depth_topic, or set crop_mode to objects or center"
            )
        if not frame.shown:
            raise UnclearObjectError("no object is in view; hold it up before the camera")
        raise UnclearObjectError(
            "there is no telling which object is meant; move it, or give its track_id: "
            + _listed(frame.shown, frame.size)
        )


class Succession:
    """A thing that is turned may lose its track, and get a new one in the same place."""

    def __init__(self) -> None:
        self._last: dict[int, Box] = {}  # of the last frame that had the track

    def follow(self, track_id: int, frame: FrameFeatures) -> int:
        if track_id not in frame.boxes and track_id in self._last:
            was = self._last[track_id]
            new = {t: was.overlap(box) for t, box in frame.boxes.items() if t not in self._last}
            if max(new.values(), default=0) > SAME_PLACE:
                track_id = max(new, key=new.__getitem__)
        if track_id in frame.boxes:
            self._last = frame.boxes
        return track_id


def _listed(shown: dict[int, Shown], size: tuple[int, int]) -> str:
    weights = dict(zip(shown, prominence(list(shown.values()), size), strict=True))
    tracks = sorted(shown, key=lambda track: -weights[track])[:LISTED_TRACKS]
    places = ("{} (at {:.0f}, {:.0f})".format(track, *shown[track].box.centre) for track in tracks)
    return ", ".join(places)
