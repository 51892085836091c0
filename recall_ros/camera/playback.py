"""The camera node's `source`, played in a thread as if its messages came from topics."""

import time
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from recall_core.urls import without_password
from recall_core.vision.sources import Frames, open_frames
from recall_ros.base.node import RecallNode
from recall_ros.base.settings import CameraSettings
from recall_ros.base.workers import check_stopped, pause
from recall_ros.camera.bags import Events, is_bag, open_bag
from recall_ros.convert.images import from_rgb

RETRY_SECONDS = 1.0


class Playback:
    def __init__(
        self,
        node: RecallNode[CameraSettings],
        kinds: Mapping[str, list[type]],
        receive: Callable[[str, Any], None],
    ) -> None:
        self._node, self._kinds, self._receive = node, kinds, receive
        self._player = node.worker(self._run)
        self.image_topic = ""  # the one chosen from a bag

    @property
    def name(self) -> str:
        """The source, as a log may show it."""
        return without_password(self._node.settings.source)

    def start(self, topics: Mapping[str, list[str]]) -> None:
        """A source that cannot be opened is refused now. It plays until the node is deactivated."""
        self._topics, self._path = topics, Path(self._node.settings.source).expanduser()
        self._recorded = is_bag(self._path)
        self._player.offer(self._open())

    def _open(self) -> Events:
        settings = self._node.settings
        if self._recorded:
            return open_bag(self._path, self._topics, self._kinds)
        return self._as_messages(open_frames(settings.source, settings.source_rate))

    def _as_messages(self, frames: Frames) -> Events:
        with closing(frames):
            for image, interval in frames:
                yield "image", from_rgb(image), interval

    def _run(self, events: Events | None) -> None:
        while True:
            try:
                self._play(events or self._open())
            except Exception as error:  # an unplugged webcam may come back
                check_stopped()
                self._node.warn(error)
                pause(RETRY_SECONDS)
            events = None

    def _play(self, events: Events) -> None:
        due = time.monotonic()
        with closing(events):
            for kind, message, interval in events:
                due = max(due + interval, time.monotonic())
                pause(due - time.monotonic())
                if not self._recorded:
                    message.header.stamp = self._node.get_clock().now().to_msg()
                    message.header.frame_id = self._node.settings.source_frame_id
                self._receive(kind, message)
