"""The `objects` topic, and a TF frame for each of them that is in view."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace

from std_msgs.msg import Header

from recall_core.errors import TransformError
from recall_core.geometry.places import Place, frame_name
from recall_core.model.predictor import Predictor
from recall_core.perception.classifier.memory import Entry, ObjectMemory, Observation
from recall_core.perception.classifier.renaming import names_now
from recall_core.perception.finders.registry import FINDERS
from recall_core.perception.objects import Scene
from recall_ros.base.node import LATCHED, RecallNode
from recall_ros.base.settings import ClassifierSettings
from recall_ros.base.workers import pause
from recall_ros.classifier.transforms import TransformMissingError, Transforms
from recall_ros.convert.places import seen_object, tf_frame, time_of
from recall_ros.msg import SeenObjectArray

RETRY_SECONDS = 0.02
PUBLISH_SECONDS = 0.2
UNHEARD_SECONDS = 1.0  # the same without a subscriber; the topic is latched, so one may yet come


class ObjectsOutput:
    """Has threads of its own, so that a late transform holds up no label."""

    def __init__(self, node: RecallNode[ClassifierSettings], transforms: Transforms) -> None:
        self._node, self._transforms = node, transforms
        self._publisher = node.create_publisher(SeenObjectArray, "objects", LATCHED)
        self._rememberer = node.worker(self._remember)
        self._teller = node.worker(self._publish)
        self._lock = threading.Lock()
        self._model: Predictor | None = None
        self.reset()

    @property
    def count(self) -> int:
        with self._lock:
            return len(self._memory.entries)

    def reset(self) -> None:
        settings = self._node.settings
        with self._lock:
            self._fixed = frame_name(settings.fixed_frame)
            self._memory = ObjectMemory(settings.max_remembered, settings.same_place, self._fixed)
            self._header = Header(frame_id=self._fixed)

    def start(self) -> None:
        if self._fixed and self._node.settings.max_remembered:
            self._transforms.listen()
        self._teller.offer(None)

    def follow(self, model: Predictor) -> None:
        threshold = self._node.settings.known_threshold
        with self._lock:
            if self._model:
                self._memory.rename(names_now(self._memory.entries, self._model, model, threshold))
            self._model = model
        self._teller.offer(None)

    def offer(self, model: Predictor, scene: Scene) -> None:
        if self._node.settings.max_remembered:
            self._rememberer.offer((model, scene))

    def _remember(self, labelled: tuple[Predictor, Scene]) -> None:
        model, scene = labelled
        seen = self._observations(replace(scene, objects=scene.objects[scene.objects.known]))
        tracks = set(scene.objects.ids.tolist() if FINDERS[scene.mode].tracked else ())
        with self._lock:
            if model is not self._model:  # its names may be gone
                return
            shown = self._memory.see(seen, tracks, time.monotonic())
            if not shown:
                return
            frame_id = self._fixed or frame_name(scene.frame_id)
            self._header = Header(stamp=time_of(scene.stamp), frame_id=frame_id)
        self._teller.offer(None)
        if self._node.settings.publish_tf:
            self._send_frames(shown)

    def _observations(self, known: Scene) -> list[Observation]:
        objects, stamp = known.objects, known.stamp
        columns = objects.names, objects.scores.tolist(), objects.ids.tolist(), known.places()
        seen = [
            Observation(name, score, track, stamp, place, features.copy())
            for name, score, track, place, features in zip(*columns, objects.features, strict=True)
        ]
        if not any(each.place for each in seen):
            return seen
        try:
            fix = self._await_transform(frame_name(known.frame_id), stamp)
        except TransformError as error:
            self._node.warn(f"objects get no pose, as there is {error}")
            return [replace(each, place=None) for each in seen]
        return [replace(each, place=each.place and fix(each.place)) for each in seen]

    def _await_transform(self, source: str, stamp: int) -> Callable[[Place], Place]:
        deadline = time.monotonic() + self._node.settings.transform_timeout
        while True:
            try:
                return self._transforms.into(self._fixed, source, stamp)
            except TransformMissingError:
                if time.monotonic() >= deadline:
                    raise
            pause(RETRY_SECONDS)

    def _send_frames(self, shown: list[Entry]) -> None:
        places = [(entry, entry.seen.place) for entry in shown]
        frames = [
            tf_frame(place, self._child_frame(entry))
            for entry, place in places
            if place and place.frame and place.stamp == entry.seen.stamp
        ]
        if frames:
            self._transforms.send(frames)

    def _child_frame(self, entry: Entry) -> str:
        """With the namespace, so that two graphs do not share one."""
        return frame_name(f"{self._node.get_namespace()}/{entry.slug}")

    def _publish(self, _: None) -> None:
        with self._lock:
            header, entries = self._header, self._memory.entries
        with_tf = self._node.settings.publish_tf
        objects = [
            seen_object(entry, self._child_frame(entry) if with_tf and entry.seen.place else "")
            for entry in entries
        ]
        self._publisher.publish(SeenObjectArray(header=header, objects=objects))
        pause(PUBLISH_SECONDS if self._publisher.get_subscription_count() else UNHEARD_SECONDS)
