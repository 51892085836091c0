"""Frames in, one crop per object out."""

import time
from contextlib import ExitStack
from functools import cache, partial
from typing import Any

from std_srvs.srv import SetBool

from recall_core.errors import UnsupportedError
from recall_core.geometry.frame import Frame
from recall_core.live.scene import Scene, SceneReader, track_ids
from recall_core.networks.backbones.preprocess import resize_quickly, shrink_roughly
from recall_core.networks.backbones.record import CROP_SIZE
from recall_core.paths import user_path
from recall_core.perception.finders.base import FinderSettings
from recall_core.perception.finders.objects.finder import ObjectFinder
from recall_core.perception.finders.registry import FINDERS
from recall_core.teaching.showing import large_objects
from recall_core.urls import without_password
from recall_ros.base import shared_memory
from recall_ros.base.diagnostics import Rate, Report
from recall_ros.base.node import LATCHED, NEWEST, RecallNode
from recall_ros.base.process import run
from recall_ros.base.settings import CameraSettings
from recall_ros.base.workers import POLL_SECONDS, check_stopped, pause
from recall_ros.camera.intake import Intake
from recall_ros.camera.overlay import Overlay
from recall_ros.convert import messages
from recall_ros.convert.images import from_rgb, to_rgb
from recall_ros.msg import BackboneInfo, Crop, CropArray, Track, TrackArray
from recall_ros.srv import FindObjects


class CameraNode(RecallNode[CameraSettings]):
    def __init__(self) -> None:
        super().__init__("camera_node", CameraSettings())
        cropper = self.worker(self._crop_newest)
        self._intake = Intake(self, lambda: cropper.offer(None))
        self._background = self.background(lambda: self._intake.has_newer)
        self._rate, self._over_limit = Rate(), 0
        self._crop_size, self._ids = CROP_SIZE, track_ids()
        self._crops = self.create_publisher(CropArray, "crops", NEWEST)
        self._tracks = self.create_publisher(TrackArray, "tracks", NEWEST)
        self._overlay = Overlay(self)
        self.create_subscription(BackboneInfo, "backbone_info", self._on_backbone, LATCHED)
        self.create_service(SetBool, "enable", self._enable)
        self.serve(FindObjects, "find_objects", self._find_objects)

    def load(self, undo: ExitStack) -> None:
        settings = self.settings
        folder = user_path(settings.finder) if settings.finder else None
        where = settings.device, settings.precision, settings.cpu_share
        self._finder = cache(partial(ObjectFinder, folder, *where))
        undo.callback(self._unload)
        if settings.crop_mode == ObjectFinder.name:
            self._finder()
        self._reader = SceneReader(self._finder, self._background, self._ids)

    def _unload(self) -> None:
        self._finder.cache_clear()
        self._reader = SceneReader()

    def start(self, undo: ExitStack) -> None:
        self._reader.interrupt()
        self._intake.start(undo)

    def report(self) -> Report:
        settings = self.settings
        values: dict[str, object] = {
            "input": without_password(settings.source)
            or self.resolve_topic_name(settings.image_topic),
            "input_kind": "source" if settings.source else "topic",
            "input_reliability": settings.input_reliability,
            "crop_mode": settings.crop_mode,
            "input_rate_hz": self._intake.rate.hertz,
            "rate_hz": self._rate.hertz,
            "dropped_frames": self._intake.matcher.dropped,
            "objects_over_limit": self._over_limit,
        }
        if lookout := self._reader.lookout:
            values |= {"finder": " ".join(lookout.finder.target), "looks": lookout.looks}
        return Report(values, summary="running" if self._intake.enabled else "disabled")

    def _crop_newest(self, _: None) -> None:
        settings, started = self.settings, time.monotonic()
        if not (taken := self._intake.take(FINDERS[settings.crop_mode], settings.sync_tolerance)):
            return
        header, frame = taken
        depth_range = settings.min_depth, settings.max_depth
        asked = FinderSettings(settings.center_fraction, depth_range, settings.max_objects)
        scene = self._reader.read(frame, settings.crop_mode, asked)
        for problem in scene.problems:
            self.warn(problem)
        self._overlay.remember(header, frame.image)
        self._publish(header, frame, scene, settings.crop_mode)
        self._over_limit = scene.over_limit
        self._rest(started)

    def _rest(self, started: float) -> None:
        """In short pauses, since `max_rate` may be raised meanwhile."""
        while (rate := self.settings.max_rate) and (
            left := started + 1 / rate - time.monotonic()
        ) > 0:
            pause(min(left, POLL_SECONDS))

    def _publish(self, header: Any, frame: Frame, scene: Scene, mode: str) -> None:
        height, width = frame.image.shape[:2]
        of_frame = {"header": header, "image_width": width, "image_height": height}
        tracks = [messages.track(each) for each in scene.detections]
        fit = shrink_roughly if mode == ObjectFinder.name else resize_quickly
        crops = [
            Crop(region=track.region, image=from_rgb(fit(each.crop, self._crop_size)))
            for track, each in zip(tracks, scene.detections, strict=True)
        ]
        check_stopped()
        self._tracks.publish(TrackArray(crop_mode=mode, tracks=tracks, **of_frame))
        self._crops.publish(CropArray(tracked=scene.tracked, crops=crops, **of_frame))
        self._rate.tick()

    def _find_objects(self, request: Any, reply: Any) -> None:
        if self.settings.crop_mode != ObjectFinder.name:  # or this call would start a download
            raise UnsupportedError(f"the finder runs only with crop_mode {ObjectFinder.name}")
        reply.objects = [
            Track(region=messages.region(each.box), likelihood=each.likelihood)
            for each in large_objects(self._finder(), to_rgb(request.image))
        ]
        reply.message = f"{len(reply.objects)} object(s)"

    def _on_backbone(self, info: BackboneInfo) -> None:
        self._crop_size = messages.crop_size(info)

    def _enable(self, request: SetBool.Request, reply: SetBool.Response) -> SetBool.Response:
        self._intake.enable(request.data)
        reply.success, reply.message = True, "enabled" if request.data else "disabled"
        return reply


def main() -> None:
    shared_memory.use_profile()
    run(CameraNode)
