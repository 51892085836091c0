"""The camera node's `source`, played in a thread as if its messages came from topics."""

import time
from collections.abc import Callable, Generator, Mapping
from contextlib import closing, suppress
from typing import Any

from recall_core.media.sources import Frames, NoWebcamError, open_frames
from recall_core.paths import user_path
from recall_core.urls import is_url, without_password
from recall_ros.base.node import RecallNode
from recall_ros.base.settings import CameraSettings
from recall_ros.base.workers import check_stopped, pause
from recall_ros.camera.bags import Event, Replay, is_bag
from recall_ros.convert.images import from_rgb

RETRY_SECONDS = 1.0

Events = Replay | Generator[Event, None, None]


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
        """A file that cannot be played is refused now, and a camera is waited for. It plays until
        the node is deactivated.
        """
        source, events = self._node.settings.source, None
        self._topics, self.image_topic = topics, ""
        self._recorded = not is_url(source) and is_bag(user_path(source))
        with suppress(NoWebcamError):
            events = self._open()
        self._player.offer(events)

    def _open(self) -> Events:
        node, source = self._node, self._node.settings.source
        if not self._recorded:
            return self._as_messages(open_frames(source, node.settings.source_rate, check_stopped))
        named = [
            kind
            for kind, topics in self._topics.items()
            if topics[0] != node.resolve_topic_name(kind, only_expand=True)
        ]
        bag = Replay(user_path(source), self._topics, self._kinds, named, node.warn)
        self.image_topic = bag.image_topic
        return bag

    def _as_messages(self, frames: Frames) -> Generator[Event, None, None]:
        with closing(frames):
            for image, interval in frames:
                yield "image", from_rgb(image), interval

    def _run(self, events: Events | None) -> None:
        while True:
            try:
                self._play(events or self._open())
            except Exception as error:  # a camera may come back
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
