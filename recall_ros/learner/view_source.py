"""Where the learner gets views: from the camera's features, or from images in a request."""

import math
import queue
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from recall_core.arrays import Progress
from recall_core.backbones.record import BackboneId
from recall_core.errors import InvalidInputError, TooFewViewsError
from recall_core.model.views import MIN_DISTINCT, Views
from recall_core.teaching.capture import Capture
from recall_ros.base.calls import call, checked_views, extraction_seconds, image_count, timeout_of
from recall_ros.base.frame_tap import FrameTap
from recall_ros.base.node import RecallNode
from recall_ros.base.settings import LearnerSettings
from recall_ros.convert import messages
from recall_ros.convert.errors import TimedOutError, no_frame_error
from recall_ros.msg import FeatureArray
from recall_ros.srv import ExtractFeatures

# One frame was in the backbone and one waited for it: both are from before the call.
STALE_FRAMES = 2


class ViewSource:
    def __init__(
        self, node: RecallNode[LearnerSettings], backbone: Callable[[], BackboneId]
    ) -> None:
        self._node, self._backbone = node, backbone
        self._tap = FrameTap()
        self._extractor = node.create_client(ExtractFeatures, "extract_features")
        node.listen(FeatureArray, "features", self._tap.offer)

    def from_images(self, request: Any, staged: Views | None) -> Views:
        images = {"images": request.images, "compressed_images": request.compressed_images}
        reply = self._extract(image_count(request), **images)
        views = Views.of(messages.features_of(reply.features, self._backbone()))
        # The first few images are enough to vary, and need not all travel twice.
        few = {field: given[:MIN_DISTINCT] for field, given in images.items()}
        return self._filled(views, staged, **few)

    def from_camera(self, request: Any, staged: Views | None, progress: Progress) -> Views:
        settings = self._node.settings
        timeout = timeout_of(request, settings.capture_timeout)
        wanted = checked_views(request.views) or max(settings.views, settings.min_views)
        if wanted < settings.min_views:
            raise TooFewViewsError(f"ask for at least {settings.min_views} views, not {wanted}")
        capture = Capture(request.track_id)
        self._watch(capture, wanted, timeout, progress)
        if not capture.frames:
            raise no_frame_error(timeout)
        # A slow camera may fall short of the default, but not of a number that the caller chose.
        capture.require(request.views or settings.min_views, timeout)
        return self._filled(capture.views(), staged, track_id=capture.track_id)

    def _watch(self, capture: Capture, wanted: int, timeout: float, progress: Progress) -> None:
        deadline = time.monotonic() + timeout
        stale, last_frame_at = STALE_FRAMES, math.inf
        with self._tap.opened() as frames:
            while capture.seen < wanted and time.monotonic() < deadline:
                self._node.require_active()
                progress("capturing", capture.seen, wanted)
                try:
                    frame = frames.get(timeout=0.1)
                except queue.Empty:
                    # A long timeout must not keep the learner busy for a camera that has gone.
                    if time.monotonic() - last_frame_at > self._node.settings.capture_timeout:
                        raise TimedOutError("the camera stopped during the capture") from None
                    continue
                last_frame_at = time.monotonic()
                features = messages.features_of(frame, self._backbone())
                if stale:
                    stale -= 1
                    continue
                if len(frame.sharpness) != len(features) or not np.isfinite(frame.sharpness).all():
                    raise InvalidInputError("the features need one finite sharpness per region")
                boxes = {region.track_id: messages.box_of(region) for region in frame.regions}
                size = (frame.image_width, frame.image_height)
                capture.offer(boxes, size, features, np.asarray(frame.sharpness))
        progress("capturing", capture.seen, wanted)

    def _filled(self, views: Views, staged: Views | None, **what: Any) -> Views:
        missing = (views if staged is None else staged + views).missing()
        if not missing:
            return views
        reply = self._extract(2 * missing, variations=missing, **what)
        return views.with_variations(messages.features_of(reply.variations, self._backbone()))

    def _extract(self, count: int, **fields: Any) -> ExtractFeatures.Response:
        return call(self._extractor, ExtractFeatures.Request(**fields), extraction_seconds(count))
