"""Where the learner gets views: from the camera's features, or from images in a request."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from recall_core.arrays import Floats, Progress
from recall_core.model.views import MIN_DISTINCT, Views
from recall_core.networks.backbones.catalogue import traits_of
from recall_core.networks.backbones.record import BackboneId
from recall_core.perception.finders.objects.finder import ObjectFinder
from recall_core.perception.finders.registry import FINDERS
from recall_core.teaching.capture import FrameFeatures, Review
from recall_core.teaching.live_views import CaptureRequest, NextFrame, live_views
from recall_ros.base.calls import call, checked_views, extraction_seconds, image_count, timeout_of
from recall_ros.base.frame_tap import FrameTap
from recall_ros.base.newest_tracks import NewestTracks
from recall_ros.base.node import RecallNode
from recall_ros.base.settings import LearnerSettings
from recall_ros.convert import messages
from recall_ros.msg import FeatureArray
from recall_ros.srv import ExtractFeatures


class ViewSource:
    """The feature node, as the core's `Camera`."""

    def __init__(
        self, node: RecallNode[LearnerSettings], backbone: Callable[[], BackboneId]
    ) -> None:
        self._node, self._backbone = node, backbone
        self._tap, self._tracks = FrameTap(), NewestTracks(node)
        self._extractor = node.create_client(ExtractFeatures, "extract_features")
        node.listen_when(self._tap.is_open, FeatureArray, "features", self._tap.offer)

    def from_images(self, request: Any, staged: Views | None, _: Progress) -> Views:
        images = {"images": request.images, "compressed_images": request.compressed_images}
        reply = self._extract(image_count(request), **images)
        backbone = self._backbone()
        views = Views.of(
            messages.features_of(reply.features, backbone), traits_of(backbone.name).likeness
        )
        # The first few images are enough to vary, and need not all travel twice.
        few = {field: given[:MIN_DISTINCT] for field, given in images.items()}
        return views.filled(partial(self._variations, **few), staged)

    def from_camera(
        self, request: Any, staged: Views | None, progress: Progress, review: Review | None = None
    ) -> Views:
        settings = self._node.settings
        asked = CaptureRequest(
            track_id=request.track_id,
            timeout=timeout_of(request, settings.capture_timeout),
            views=checked_views(request.views),
            usual_views=settings.views,
            min_views=settings.min_views,
            longest_gap=settings.capture_timeout,
            likeness=traits_of(self._backbone().name).likeness,
            review=review,
        )
        return live_views(self, asked, staged, progress)

    @contextmanager
    def watching(self) -> Iterator[NextFrame]:
        with self._tap.opened() as take:

            def next_frame(seconds: float) -> FrameFeatures | None:
                frame = take(seconds)
                return None if frame is None else self._with_tracks(frame)

            yield next_frame

    def _with_tracks(self, message: FeatureArray) -> FrameFeatures:
        frame, newest = messages.frame_features(message, self._backbone()), self._tracks.get()
        finder = FINDERS.get(newest.crop_mode)
        if finder is ObjectFinder:
            shown = {track.region.track_id: messages.shown(track) for track in newest.tracks}
            return frame._replace(shown=shown)
        needs_depth = finder is not None and "depth" in finder.needs
        return frame._replace(fell_back=needs_depth and not message.tracked)

    def describe(self, track_id: int) -> FrameFeatures:
        reply = self._extract(1, track_id=track_id)
        return messages.frame_features(reply.features, self._backbone())

    def vary(self, track_id: int, count: int) -> Floats:
        return self._variations(count, track_id=track_id)

    def _variations(self, count: int, **what: Any) -> Floats:
        reply = self._extract(2 * count, variations=count, **what)
        return messages.features_of(reply.variations, self._backbone())

    def _extract(self, count: int, **fields: Any) -> ExtractFeatures.Response:
        return call(self._extractor, ExtractFeatures.Request(**fields), extraction_seconds(count))
