"""Views of one object, from a running camera."""

import math
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from recall_core.arrays import Floats, Progress, Rgb
from recall_core.errors import TimedOutError, TooFewViewsError
from recall_core.media.augment import variations
from recall_core.media.images import sharpness
from recall_core.model.views import Views, distinct
from recall_core.networks.backbones.record import Likeness
from recall_core.perception.objects import Scene
from recall_core.perception.settings import Aiming
from recall_core.teaching.live.aiming import Aim

STALE_FRAMES = 2  # one may have been held, and one on its way: both are from before the call
POLL_SECONDS = 0.1

NextScene = Callable[[float], Scene | None]  # waits for up to so many seconds


class LiveCamera(Protocol):
    """The camera stage, and the backbone."""

    def watching(self) -> AbstractContextManager[NextScene]:
        """The frames from now on. Of several that wait, only the newest is given."""

    def take_view(self, track_id: int) -> tuple[Rgb, int] | None:
        """As `Camera.take_view`."""

    def describe(self, crops: list[Rgb]) -> Floats: ...


class Taken(NamedTuple):
    stamp: int
    track_id: int
    crop: Rgb
    features: Floats


@dataclass
class Review:
    """Of a capture whose crops a person will check. The capture fills the lists."""

    interval: float = 0.0  # seconds between two views, at least
    seen: list[Taken] = field(default_factory=list)
    kept: list[Taken] = field(default_factory=list)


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


def capture(
    camera: LiveCamera, request: CaptureRequest, staged: Views | None, progress: Progress
) -> Views:
    wanted = request.views or max(request.usual_views, request.min_views)
    if wanted < request.min_views:
        raise TooFewViewsError(f"ask for at least {request.min_views} views, not {wanted}")
    review, aim = request.review or Review(), Aim(request.track_id, bool(request.review))
    frames = _watch(camera, request, wanted, aim, review, progress)
    if not (seen := review.seen):
        aim.require_settled()
    if not frames:
        raise no_frame_error(request.timeout)
    if len(seen) < (needed := request.views or request.min_views):
        what = f"track {aim.track_id}" if aim.track_id else "an object"
        raise TooFewViewsError(
            f"{what} was in {len(seen)} of the {frames} frame(s) that came within "
            f"{request.timeout:g} s, and {needed} views are needed; "
            "keep it in view or allow more time"
        )
    review.kept = kept = _worth_keeping(seen, request.likeness.same_view)
    features, crops = np.stack([each.features for each in kept]), [each.crop for each in kept]
    views = Views(features, features[:0], len(seen), (aim.track_id,), request.likeness.same_view)
    return views.filled(lambda count: camera.describe(variations(crops, count)), staged)


def _watch(
    camera: LiveCamera,
    request: CaptureRequest,
    wanted: int,
    aim: Aim,
    review: Review,
    progress: Progress,
) -> int:
    """Returns how many frames it has looked at."""
    frames, deadline = -STALE_FRAMES, time.monotonic() + request.timeout
    now, due = math.inf, 0.0
    with camera.watching() as next_scene:
        while len(review.seen) < wanted and time.monotonic() < deadline:
            progress("capturing", len(review.seen), wanted)
            if (scene := next_scene(POLL_SECONDS)) is None:
                # A long timeout must not keep the learner busy for a camera that has gone.
                if time.monotonic() - now > request.longest_gap:
                    raise TimedOutError("the camera stopped during the capture")
                continue
            frames, now = frames + 1, time.monotonic()
            usable = frames > 0 and aim.settled(scene, now) and now >= due
            if usable and (view := camera.take_view(aim.track_id)):
                (crop, stamp), due = view, now + review.interval
                review.seen.append(Taken(stamp, aim.track_id, crop, camera.describe([crop])[0]))
    progress("capturing", len(review.seen), wanted)
    return max(frames, 0)


def _worth_keeping(seen: list[Taken], same_view: float) -> list[Taken]:
    """Without the blurred ones, and of near-identical ones only the sharpest."""
    sharp = np.array([sharpness(each.crop) for each in seen])
    best_first = np.argsort(-sharp, kind="stable")
    rows = best_first[sharp[best_first] >= Aiming.BLURRED_BELOW * np.percentile(sharp, 75)]
    rows = rows[distinct(np.stack([seen[row].features for row in rows]), same_view)]
    return [seen[row] for row in sorted(rows)]
