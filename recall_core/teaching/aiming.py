"""Watching a camera's objects until it is clear which one is being shown."""

from recall_core.errors import UnclearObjectError
from recall_core.teaching.capture import FrameFeatures
from recall_core.teaching.choosing import Shown, meant, prominence

# Seconds from the first frame.
MOTION_FIRST = 1.2  # until then only a moved object counts, as motion takes time to show
PATIENCE = 4.0
LISTED_TRACKS = 8


class Aim:
    def __init__(self, track_id: int) -> None:
        """0 for whichever object is meant."""
        self.track_id = track_id
        self._since: float | None = None
        self._unclear: FrameFeatures | None = None

    def settled(self, frame: FrameFeatures, now: float) -> bool:
        """Whether views may be taken from this frame. Refuses when it has waited long enough."""
        if not frame.fell_back and (frame.shown is None or self.track_id):
            self._since = self._unclear = None
            return True
        self._since = now if self._since is None else self._since
        shown, waited = frame.shown or {}, now - self._since
        row = meant(list(shown.values()), frame.size, only_moved=waited < MOTION_FIRST)
        if row is not None:
            self.track_id, self._unclear = list(shown)[row], None
            return True
        self._unclear = frame
        if waited > PATIENCE:
            self.require_settled()
        return False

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


def _listed(shown: dict[int, Shown], size: tuple[int, int]) -> str:
    weights = dict(zip(shown, prominence(list(shown.values()), size), strict=True))
    tracks = sorted(shown, key=lambda track: -weights[track])[:LISTED_TRACKS]
    places = ("{} (at {:.0f}, {:.0f})".format(track, *shown[track].box.centre) for track in tracks)
    return ", ".join(places)
