"""Where the learner gets views: from the camera, or from images in a request."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from recall_core.arrays import Floats, Progress, Rgb
from recall_core.model.views import MIN_DISTINCT, Views
from recall_core.networks.backbones.catalogue import traits_of
from recall_core.networks.backbones.record import BackboneId
from recall_core.perception.camera.stage import Cutout
from recall_core.perception.objects import Scene
from recall_core.teaching.live.capture import CaptureRequest, NextScene, Review, capture
from recall_ros import msg
from recall_ros.base.calls import (
    call,
    checked_views,
    client_of,
    extraction_seconds,
    image_count,
    timeout_of,
)
from recall_ros.base.frame_tap import FrameTap
from recall_ros.base.node import RecallNode
from recall_ros.base.settings import LearnerSettings
from recall_ros.convert import messages
from recall_ros.convert.images import from_rgb, to_rgb
from recall_ros.convert.scenes import scene_of
from recall_ros.srv import ExtractFeatures, TakeView

CAMERA_SECONDS = 20.0


class ViewSource:
    """The camera node and the feature node, as the core's `LiveCamera`."""

    def __init__(
        self, node: RecallNode[LearnerSettings], backbone: Callable[[], BackboneId]
    ) -> None:
        self._node, self._backbone = node, backbone
        self._tap, self._camera = FrameTap(), client_of(node, TakeView, "take_view")
        self._extractor = client_of(node, ExtractFeatures, "extract_features")
        node.listen_when(self._tap.is_open, msg.Scene, "tracks", self._tap.offer)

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
        return capture(self, asked, staged, progress)

    @contextmanager
    def watching(self) -> Iterator[NextScene]:
        with self._tap.opened() as take:

            def next_scene(seconds: float) -> Scene | None:
                return scene_of(message) if (message := take(seconds)) else None

            yield next_scene

    def take_view(self, track_id: int) -> Cutout | None:
        reply = call(self._camera, TakeView.Request(track_id=track_id), CAMERA_SECONDS)
        if not reply.crop.width:
            return None
        box = messages.box_of(msg.Region(roi=reply.box))
        return Cutout(to_rgb(reply.crop), messages.nanoseconds(reply.crop.header), box)

    def describe(self, crops: list[Rgb]) -> Floats:
        reply = self._extract(len(crops), images=list(map(from_rgb, crops)))
        return messages.features_of(reply.features, self._backbone())

    def _variations(self, count: int, **what: Any) -> Floats:
        reply = self._extract(2 * count, variations=count, **what)
        return messages.features_of(reply.variations, self._backbone())

    def _extract(self, count: int, **fields: Any) -> ExtractFeatures.Response:
        return call(self._extractor, ExtractFeatures.Request(**fields), extraction_seconds(count))
