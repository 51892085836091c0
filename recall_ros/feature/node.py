"""Crops in, features out. Pixels end here."""

import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

from recall_core.arrays import Rgb
from recall_core.errors import InvalidInputError
from recall_core.geometry.boxes import Box
from recall_core.media.augment import variations
from recall_core.networks.backbones.engine import Engine
from recall_ros.base.calls import checked_views, image_count
from recall_ros.base.diagnostics import Rate, Report
from recall_ros.base.node import RecallNode
from recall_ros.base.process import run
from recall_ros.base.settings import FeatureSettings
from recall_ros.base.workers import check_stopped
from recall_ros.convert import messages
from recall_ros.convert.images import request_images
from recall_ros.feature.backbone_follower import BackboneFollower
from recall_ros.msg import FeatureArray, Region
from recall_ros.srv import ExtractFeatures

LARGEST_BATCH = 32


class FeatureNode(RecallNode[FeatureSettings]):
    def __init__(self) -> None:
        super().__init__("feature_node", FeatureSettings())
        self._rate, self._seconds = Rate(), 0.0
        self._backbone = BackboneFollower(self)
        self.serve(ExtractFeatures, "extract_features", self._extract_features)

    def load(self, undo: ExitStack) -> None:
        self._backbone.load()
        undo.callback(self._backbone.unload)

    def start(self, undo: ExitStack) -> None:
        self._backbone.catch_up()

    def report(self) -> Report:
        engine = self._backbone.loaded
        assert engine is not None  # while the node is active
        return Report(
            {
                "backbone": engine.id,
                "provider": engine.device,
                "precision": engine.precision,
                "rate_hz": self._rate.hertz,
                "seconds_per_frame": self._seconds,
            }
        )

    def _extract_features(
        self, request: ExtractFeatures.Request, reply: ExtractFeatures.Response
    ) -> None:
        checked_views(request.variations)
        if not image_count(request):
            raise InvalidInputError("give at least one image")
        engine, images, regions = self._backbone.engine(), [], []
        started = time.monotonic()
        for image in _until_stopped(request_images(request)):
            images.append(engine.fit(image))
            regions.append(messages.region(Box.whole(image)))
        reply.features = _extracted(engine, images, regions)
        self._seconds = time.monotonic() - started
        fitting = self.settings.frame_budget / self._seconds * len(images)
        reply.batch = int(min(fitting or LARGEST_BATCH, LARGEST_BATCH))
        varied = variations(images, request.variations)
        reply.variations = _extracted(engine, varied, [Region()] * len(varied))
        self._rate.tick()


def _until_stopped(images: Iterable[Rgb]) -> Iterator[Rgb]:
    for image in images:
        check_stopped()
        yield image


def _extracted(engine: Engine, images: list[Rgb], regions: list[Region]) -> FeatureArray:
    return messages.feature_array(engine.extract(_until_stopped(images)), engine.id, regions)


def main() -> None:
    run(FeatureNode)
