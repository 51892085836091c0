"""Views from a running camera."""

import math
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from recall_core.arrays import Floats, Progress
from recall_core.errors import TimedOutError, TooFewViewsError
from recall_core.model.views import Views
from recall_core.networks.backbones.record import Likeness
from recall_core.teaching.aiming import Aim
from recall_core.teaching.capture import Capture, FrameFeatures, Review

# One frame was in the backbone and one waited for it: both are from before the call.
STALE_FRAMES = 2
POLL_SECONDS = 0.1

NextFrame = Callable[[float], FrameFeatures | None]  # waits for up to so many seconds


class Camera(Protocol):
    """A camera, with the backbone behind it."""

    def watching(self) -> AbstractContextManager[NextFrame]:
        """The frames from now on."""

    def describe(self, track_id: int) -> FrameFeatures:
        """Run the backbone on the track's newest crop, and let the track go first for a while."""

    def vary(self, track_id: int, count: int) -> Floats:
        """The features of augmented copies of the track's newest crop."""


@dataclass(frozen=True)
class CaptureRequest:
    track_id: int  # 0 for the one that is shown, or else the most central
    views: int  # 0 for `usual_views`, which a slow camera may fall short of
    timeout: float
    usual_views: int
    min_views: int
    longest_gap: float  # seconds between two frames
    likeness: Likeness = Likeness()
    review: Review | None = None


def no_frame_error(seconds: float) -> TimedOutError:
    return TimedOutError(
        f"no camera frame came within {seconds:g} s; check image_topic and /diagnostics"
    )


def live_views(
    camera: Camera, request: CaptureRequest, staged: Views | None, progress: Progress
) -> Views:
    wanted = request.views or max(request.usual_views, request.min_views)
    if wanted < request.min_views:
        raise TooFewViewsError(f"ask for at least {request.min_views} views, not {wanted}")
    capture = _watch(camera, request, wanted, progress)
    if not capture.frames:
        raise no_frame_error(request.timeout)
    capture.require(request.views or request.min_views, request.timeout)
    views = capture.views(request.likeness.same_view)
    return views.filled(lambda count: camera.vary(capture.track_id, count), staged)


def _watch(camera: Camera, request: CaptureRequest, wanted: int, progress: Progress) -> Capture:
    review, deadline = request.review, time.monotonic() + request.timeout
    capture, aim = Capture(request.track_id, review), Aim(request.track_id, bool(review))
    stale, last_frame_at, due = STALE_FRAMES, math.inf, 0.0
    with camera.watching() as next_frame:
        while capture.seen < wanted and time.monotonic() < deadline:
            progress("capturing", capture.seen, wanted)
            if (frame := next_frame(POLL_SECONDS)) is None:
                # A long timeout must not keep the learner busy for a camera that has gone.
                if time.monotonic() - last_frame_at > request.longest_gap:
                    raise TimedOutError("the camera stopped during the capture")
                continue
            last_frame_at = time.monotonic()
            usable = (stale := stale - 1) < 0 and aim.settled(frame, last_frame_at)
            if not usable or last_frame_at < due:
                capture.pass_over(frame)
                continue
            capture.track_id = aim.track_id or capture.track_id
            if review and (capture.track_id in frame.boxes or not capture.track_id):
                due = last_frame_at + review.interval
            if not capture.offer(frame):
                # Either the backbone had no time for the track, or the image stands still.
                anew = camera.describe(capture.track_id)
                capture.add(anew.features[0], anew.sharpness[0], anew.stamp)
                while frame := next_frame(0):  # that crop may be of any of these
                    capture.pass_over(frame)
    if not capture.seen:
        aim.require_settled()
    progress("capturing", capture.seen, wanted)
    return capture
