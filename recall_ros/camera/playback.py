"""The camera node's `source`, played in a thread as if its messages came from topics."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from recall_core.vision.sources import Frames, open_frames
from recall_ros.base.node import RecallNode
from recall_ros.base.settings import CameraSettings
from recall_ros.camera.bags import Events, is_bag, open_bag
from recall_ros.convert.images import from_rgb

RETRY_SECONDS = 1.0


class Playback:
    def __init__(
        self,
        node: RecallNode[CameraSettings],
        topics: Mapping[str, list[str]],
        kinds: Mapping[str, list[type]],
        receive: Callable[[str, Any], None],
    ) -> None:
        self._node, self._topics, self._kinds, self._receive = node, topics, kinds, receive
        self._path = Path(node.settings.source).expanduser()
        self._recorded = is_bag(self._path)
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(self._open(),), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join(1.0)  # a webcam must be free before it can be opened again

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
        while not self._stopped.is_set():
            try:
                self._play(events or self._open())
            except Exception as error:  # an unplugged webcam may come back
                self._node.warn(error)
                self._stopped.wait(RETRY_SECONDS)
            events = None

    def _play(self, events: Events) -> None:
        due = time.monotonic()
        with closing(events):
            for kind, message, pause in events:
                due = max(due + pause, time.monotonic())
                if self._stopped.wait(due - time.monotonic()):
                    return
                if not self._recorded:
                    message.header.stamp = self._node.get_clock().now().to_msg()
                    message.header.frame_id = self._node.settings.source_frame_id
                self._receive(kind, message)
