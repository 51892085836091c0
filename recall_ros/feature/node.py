"""Crops in, features out. Pixels end here."""

import time
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np

from recall_core.arrays import Floats, Rgb
from recall_core.errors import InvalidInputError
from recall_core.geometry.boxes import Box
from recall_core.live.describing import Describer
from recall_core.live.scheduling import TrackScheduler
from recall_core.media.augment import variations
from recall_core.media.images import sharpness
from recall_core.networks.backbones.engine import Engine
from recall_ros.base.calls import checked_views, image_count
from recall_ros.base.diagnostics import Rate, Report
from recall_ros.base.newest_tracks import NewestTracks
from recall_ros.base.node import NEWEST, RecallNode
from recall_ros.base.process import run
from recall_ros.base.settings import FeatureSettings
from recall_ros.base.workers import check_stopped
from recall_ros.convert import messages
from recall_ros.convert.images import request_images, to_rgb
from recall_ros.feature.backbone_follower import BackboneFollower
from recall_ros.msg import CropArray, FeatureArray, Region
from recall_ros.srv import ExtractFeatures

REMEMBERED_TRACKS = 128


class FeatureNode(RecallNode[FeatureSettings]):
    def __init__(self) -> None:
        super().__init__("feature_node", FeatureSettings())
        self._rate = Rate()
        self._seconds_per_frame = 0.0
        # While it captures, the learner asks for these again, or for variations of them.
        self._newest_crops: OrderedDict[int, tuple[Any, Rgb]] = OrderedDict()  # with headers
        self._backbone = BackboneFollower(self)
        self._scheduler = TrackScheduler()
        self._tracks = NewestTracks(self)
        self._features = self.create_publisher(FeatureArray, "features", NEWEST)
        self._worker = self.worker(self._describe_frame)
        self._describer = Describer(self.background(lambda: self._worker.full))
        self.listen(CropArray, "crops", self._worker.offer)
        self.serve(ExtractFeatures, "extract_features", self._extract_features)

    def load(self, undo: ExitStack) -> None:
        self._backbone.load()
        undo.callback(self._backbone.unload)
        undo.callback(self._newest_crops.clear)
        undo.callback(self._describer.drop_frame)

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
                "seconds_per_frame": self._seconds_per_frame,
                "dropped_frames": self._worker.dropped,
                "repeated_crops": self._scheduler.repeated + self._describer.repeated,
            }
        )

    def _describe_frame(self, frame: CropArray) -> None:
        engine, started = self._backbone.engine(), time.monotonic()
        images = [to_rgb(crop.image) for crop in frame.crops]
        message = self._described(engine, images, [crop.region for crop in frame.crops])
        message.header, message.tracked = frame.header, frame.tracked
        message.image_width, message.image_height = frame.image_width, frame.image_height
        check_stopped()
        for crop, image in zip(frame.crops, images, strict=True):
            self._newest_crops[crop.region.track_id] = frame.header, image
            self._newest_crops.move_to_end(crop.region.track_id)
        while len(self._newest_crops) > REMEMBERED_TRACKS:
            self._newest_crops.popitem(last=False)
        self._features.publish(message)
        self._seconds_per_frame = time.monotonic() - started
        self._rate.tick()

    def _described(self, engine: Engine, images: list[Rgb], regions: list[Region]) -> FeatureArray:
        tracks, budget = [region.track_id for region in regions], self.settings.frame_budget
        if not budget or not self._tracks.are_found_objects():
            features = self._scheduler.features(engine, tracks, images, budget)
            return _message(engine, features, list(map(sharpness, images)), regions)
        ready = self._describer.features(engine, dict(zip(tracks, images, strict=True)))
        rows = [ready[track] for track in tracks if track in ready]
        features = np.array([row.features for row in rows])
        regions = [region for region in regions if region.track_id in ready]
        return _message(engine, features, [row.sharpness for row in rows], regions)

    def _extract_features(
        self, request: ExtractFeatures.Request, reply: ExtractFeatures.Response
    ) -> None:
        checked_views(request.variations)
        header = reply.features.header
        if image_count(request):
            given = request_images(request)
        elif newest := self._newest_crops.get(request.track_id):
            header, given = newest[0], iter(newest[1:])
            if not request.variations:  # it is being taught
                self._scheduler.favour(request.track_id)
                self._describer.spare()
        else:
            raise InvalidInputError(f"no images given, and no crop of the track {request.track_id}")
        engine, images, regions = self._backbone.engine(), [], []
        for image in _until_stopped(given):
            images.append(engine.fit(image))
            regions.append(messages.region(Box.whole(image)))
        reply.features = _extracted(engine, images, regions)
        reply.features.header = header
        varied = variations(images, request.variations)
        reply.variations = _extracted(engine, varied, [Region()] * len(varied))


def _until_stopped(images: Iterable[Rgb]) -> Iterator[Rgb]:
    for image in images:
        check_stopped()
        yield image


def _extracted(engine: Engine, images: list[Rgb], regions: list[Region]) -> FeatureArray:
    features = engine.extract(_until_stopped(images))
    return _message(engine, features, list(map(sharpness, images)), regions)


def _message(
    engine: Engine, features: Floats, sharpnesses: list[float], regions: list[Region]
) -> FeatureArray:
    message = messages.feature_array(features, engine.id)
    message.regions = regions
    message.sharpness = sharpnesses
    return message


def main() -> None:
    run(FeatureNode)
