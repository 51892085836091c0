"""Features in, labels out, with weights fetched from the learner."""

import queue
import threading
import time
from contextlib import ExitStack
from typing import Any

from recall_core.arrays import Floats
from recall_core.live.smoothing import TrackSmoother
from recall_core.model.predictor import Predictor
from recall_ros.base.calls import call, extraction_seconds, image_count, timeout_of
from recall_ros.base.diagnostics import Rate, Report
from recall_ros.base.frame_tap import FrameTap
from recall_ros.base.node import LATCHED, RESULTS, RecallNode
from recall_ros.base.process import run
from recall_ros.base.settings import ClassifierSettings
from recall_ros.base.workers import Worker
from recall_ros.classifier.markers import MarkerOutput
from recall_ros.classifier.vision_topics import VisionOutput
from recall_ros.convert import messages
from recall_ros.convert.errors import NotReadyError, no_frame_error
from recall_ros.learner.model_offer import fetch_model, offered_checksum
from recall_ros.msg import FeatureArray, Label, LabelArray, ModelInfo
from recall_ros.srv import Classify, ExtractFeatures, GetModel

NO_MODEL = "waiting for the learner's model"


class ClassifierNode(RecallNode[ClassifierSettings]):
    def __init__(self) -> None:
        super().__init__("classifier_node", ClassifierSettings())
        self._predictor: Predictor | None = None
        self._announced: ModelInfo | None = None
        self._fetched_for: ModelInfo | None = None
        self._checksum = ""
        self._model_changed = threading.Condition()
        self._smoother = TrackSmoother()
        self._tap = FrameTap()
        self._rate = Rate()
        self._label_age = 0.0
        self._labels = self.create_publisher(LabelArray, "labels", RESULTS)
        self._markers = MarkerOutput(self)
        self._vision = VisionOutput(self)
        self._extractor = self.create_client(ExtractFeatures, "extract_features")
        self._learner = self.create_client(GetModel, "get_model")
        self._fetcher = Worker(self._fetch, self.warn)
        self._labeller = Worker(self._label_frame, self.warn)
        self.create_subscription(ModelInfo, "model_info", self._on_model_info, LATCHED)
        self.listen(FeatureArray, "features", self._labeller.offer)
        self.serve(Classify, "classify", self._classify)
        self.every(1.0, self._catch_up)  # a failed fetch is tried again

    def start(self, undo: ExitStack) -> None:
        self._smoother = TrackSmoother()

    def report(self) -> Report:
        predictor = self._predictor
        return Report(
            {
                "model_version": predictor.version if predictor else "none",
                "rate_hz": self._rate.hertz,
                "label_age_s": self._label_age,
                "dropped_frames": self._labeller.dropped,
            },
            warnings=[] if predictor else [NO_MODEL],
        )

    def _on_model_info(self, info: ModelInfo) -> None:
        self._announced = info
        self._catch_up()

    def _catch_up(self) -> None:
        if self.active and self._announced is not None and not self._is_current():
            self._fetcher.offer(self._announced)

    def _is_current(self) -> bool:
        return self._announced is not None and self._fetched_for is self._announced

    def _fetch(self, announced: ModelInfo) -> None:
        """Only the checksum tells: a folder put back from a backup repeats an id and a version."""
        if self._is_current():
            return
        predictor = self._predictor
        if predictor is None or offered_checksum(self._learner) != self._checksum:
            predictor, self._checksum = fetch_model(self._learner)
            self._vision.announce(predictor)
        with self._model_changed:
            self._predictor, self._fetched_for = predictor, announced
            self._model_changed.notify_all()

    def _label_frame(self, frame: FeatureArray) -> None:
        predictor = self._predictor  # read once: a new model takes over between two frames
        if predictor is None:
            return
        features = self._smoother.smooth(
            [region.track_id for region in frame.regions],
            messages.features_of(frame, predictor.backbone),
            weight=self.settings.smoothing,
            tracked=frame.tracked,
            now=time.monotonic(),
        )
        labels = LabelArray(
            header=frame.header,
            model_version=predictor.version,
            labels=self._labelled(predictor, features, frame),
        )
        self._labels.publish(labels)
        self._tap.offer(labels)
        self._vision.publish(labels)
        self._markers.publish(labels)
        self._rate.tick()
        now = self.get_clock().now().nanoseconds
        self._label_age = (now - messages.nanoseconds(frame.header)) / 1e9

    def _labelled(self, predictor: Predictor, features: Floats, frame: FeatureArray) -> list[Label]:
        guesses = predictor.predict(features, self.settings.known_threshold)
        return [
            Label(name=guess.label, score=guess.score, known=guess.known, region=region)
            for guess, region in zip(guesses, frame.regions, strict=True)
        ]

    def _classify(self, request: Any, reply: Any) -> None:
        timeout = timeout_of(request, self.settings.classify_timeout)
        if count := image_count(request):
            extract = ExtractFeatures.Request(
                images=request.images, compressed_images=request.compressed_images
            )
            described = call(self._extractor, extract, request.timeout or extraction_seconds(count))
            predictor = self._newest_model(timeout)
            features = messages.features_of(described.features, predictor.backbone)
            reply.labels = self._labelled(predictor, features, described.features)
            reply.model_version = predictor.version
        else:
            labels = self._next_labels(timeout)
            reply.header, reply.labels = labels.header, labels.labels
            reply.model_version = labels.model_version
        reply.message = f"{len(reply.labels)} label(s)"

    def _newest_model(self, timeout: float) -> Predictor:
        """A call that follows a teach call must already know what was taught."""
        with self._model_changed:
            self._model_changed.wait_for(self._is_current, timeout)
        if self._predictor is None:
            raise NotReadyError(NO_MODEL)
        return self._predictor

    def _next_labels(self, timeout: float) -> LabelArray:
        deadline = time.monotonic() + timeout
        version = self._newest_model(timeout).version
        with self._tap.opened() as frames:
            try:
                while True:
                    labels = frames.get(timeout=max(0.0, deadline - time.monotonic()))
                    if labels.model_version >= version:
                        return labels
            except queue.Empty:
                raise no_frame_error(timeout) from None


def main() -> None:
    run(ClassifierNode)
