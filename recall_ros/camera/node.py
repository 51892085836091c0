"""Frames in, one crop per object out."""

import threading
import time
from contextlib import ExitStack
from functools import partial
from typing import Any

from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_srvs.srv import SetBool

from recall_core.backbones.preprocess import resize_quickly
from recall_core.backbones.record import CROP_SIZE
from recall_core.errors import InvalidInputError
from recall_core.live.matching import FrameMatcher, Match
from recall_core.live.pacing import Pacer
from recall_core.live.scene import DEPTH_MODES, Frame, SceneReader
from recall_core.vision.geometry import Intrinsics
from recall_ros.base import shared_memory
from recall_ros.base.diagnostics import Rate, Report
from recall_ros.base.node import NEWEST, RecallNode
from recall_ros.base.process import run
from recall_ros.base.settings import CameraSettings
from recall_ros.base.workers import Worker
from recall_ros.camera.inputs import Input
from recall_ros.camera.overlay import Overlay
from recall_ros.camera.playback import Playback
from recall_ros.classifier import vision_topics
from recall_ros.convert import messages
from recall_ros.convert.images import from_rgb, to_metres, to_rgb
from recall_ros.msg import Crop, CropArray, FeatureArray

SILENCE_SECONDS = 3.0
INPUT_KINDS: dict[str, list[type]] = {
    "image": [Image, CompressedImage],
    "depth": [Image],
    "camera_info": [CameraInfo],
    "boxes": vision_topics.detection_types(),
}


class CameraNode(RecallNode[CameraSettings]):
    def __init__(self) -> None:
        super().__init__("camera_node", CameraSettings())
        self._enabled = True
        self._lock = threading.Lock()
        self._reader = SceneReader()
        self._input_rate, self._crop_rate = Rate(), Rate()
        self._crops = self.create_publisher(CropArray, "crops", NEWEST)
        self._overlay = Overlay(self)
        self._worker = Worker(self._crop_newest, self.warn)
        self.listen(FeatureArray, "features", self._answered)
        self.create_service(SetBool, "enable", self._enable)

    def load(self, undo: ExitStack) -> None:
        self._topics = {
            kind: [self.resolve_topic_name(getattr(self.settings, f"{kind}_topic"))]
            for kind in INPUT_KINDS
        }
        self._topics["image"].append(f"{self._topics['image'][0]}/compressed")

    def start(self, undo: ExitStack) -> None:
        self._matcher, self._pacer = FrameMatcher(), Pacer()
        self._camera: Intrinsics | None = None
        self._inputs: dict[str, Input] = {}
        self._has_depth = False
        self._last_frame_at = time.monotonic()
        if self.settings.source:
            undo.callback(Playback(self, self._topics, INPUT_KINDS, self._receive).stop)
        else:
            for kind, types in INPUT_KINDS.items():
                receive = partial(self._receive, kind)
                reliability = self.settings.input_reliability
                self._inputs[kind] = Input(self, self._topics[kind], types, reliability, receive)
                undo.callback(self._inputs[kind].close)
        undo.callback(self.destroy_timer, self.every(0.5, self._look_around))

    def report(self) -> Report:
        values: dict[str, object] = {
            "crop_mode": self.settings.crop_mode,
            "input_rate_hz": self._input_rate.hertz,
            "rate_hz": self._crop_rate.hertz,
            "dropped_frames": self._matcher.dropped,
        }
        return Report(values, summary="running" if self._enabled else "disabled")

    def _enable(self, request: SetBool.Request, reply: SetBool.Response) -> SetBool.Response:
        self._enabled, self._last_frame_at = request.data, time.monotonic()
        reply.success, reply.message = True, "enabled" if request.data else "disabled"
        return reply

    def _look_around(self) -> None:
        for subscription in self._inputs.values():
            subscription.follow_publishers()
        if self._inputs:
            self._has_depth = self._inputs["depth"].connected
        if self._enabled and time.monotonic() - self._last_frame_at > SILENCE_SECONDS:
            self.warn(f"no images from {self.settings.source or self._topics['image'][0]}")
        self._worker.offer(True)  # a frame may have waited long enough

    def _receive(self, kind: str, message: Any) -> None:
        if kind == "camera_info":
            # Calibration rarely changes, and is often sent only once: the newest always holds.
            fx, _, cx, _, fy, cy = map(float, message.k[:6])
            self._camera = Intrinsics(fx, fy, cx, cy, message.width, message.height)
            return
        if not self._enabled:
            return
        stamp, now = messages.nanoseconds(message.header), time.monotonic()
        with self._lock:
            if kind == "image":
                self._matcher.add_frame(stamp, message, now)
                self._pacer.arrived(now)
                self._last_frame_at = now
                self._input_rate.tick()
            else:
                self._matcher.add_companion(kind, stamp, message, self.settings.sync_tolerance)
                self._has_depth |= kind == "depth"
        self._worker.offer(True)

    def _answered(self, features: FeatureArray) -> None:
        with self._lock:
            self._pacer.answered(messages.nanoseconds(features.header), time.monotonic())
        self._worker.offer(True)

    def _crop_newest(self, _: bool) -> None:
        settings, started = self.settings, time.monotonic()
        wanted = ["depth"] if self._has_depth or settings.crop_mode in DEPTH_MODES else []
        if settings.crop_mode == "boxes":
            wanted.append("boxes")
        with self._lock:
            # The other modes track their objects, which needs the frames in between too.
            if settings.crop_mode == "center" and not self._pacer.is_open(started):
                return
            if match := self._matcher.take(wanted, started, settings.sync_tolerance):
                self._pacer.sent(messages.nanoseconds(match.frame.header), started)
        if match is not None and self.active and self._enabled:
            self._publish_crops(match, settings)
            if settings.max_rate:
                time.sleep(max(0.0, started + 1 / settings.max_rate - time.monotonic()))

    def _publish_crops(self, match: Match, settings: CameraSettings) -> None:
        frame = self._frame_of(match, settings)
        scene = self._reader.read(
            frame,
            settings.crop_mode,
            center_fraction=settings.center_fraction,
            depth_range=(settings.min_depth, settings.max_depth),
            max_objects=settings.max_objects,
        )
        for problem in scene.problems:
            self.warn(problem)
        crops = [
            Crop(
                region=messages.region(seen.box, seen.track_id, seen.position),
                image=from_rgb(resize_quickly(seen.crop, CROP_SIZE)),
            )
            for seen in scene.sightings
        ]
        header, (height, width) = match.frame.header, frame.image.shape[:2]
        self._overlay.remember(header, frame.image)
        self._crops.publish(
            CropArray(
                header=header,
                image_width=width,
                image_height=height,
                tracked=scene.tracked,
                crops=crops,
            )
        )
        self._crop_rate.tick()

    def _frame_of(self, match: Match, settings: CameraSettings) -> Frame:
        for kind, message in match.companions.items():
            if not INPUT_KINDS[kind]:
                self.warn("crop_mode boxes needs vision_msgs, which is not installed")
            elif message is None:
                self.warn(
                    f"no {kind} on {self._topics[kind][0]} has a stamp within "
                    f"{settings.sync_tolerance:g} s of the image's"
                )
        depth = boxes = None
        if (message := match.companions.get("depth")) is not None:
            try:
                depth = to_metres(message)
            except InvalidInputError as error:
                self.warn(f"cannot use the depth image: {error}")
        if (message := match.companions.get("boxes")) is not None:
            boxes = vision_topics.boxes_of(message)
        return Frame(to_rgb(match.frame), depth, self._camera, boxes)


def main() -> None:
    shared_memory.use_profile()
    run(CameraNode)
