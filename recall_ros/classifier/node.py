"""Features in, labels out, with weights fetched from the learner."""

import time
from contextlib import ExitStack
from typing import Any

from recall_core.arrays import Floats
from recall_core.live.one_label import one_label_each, weighed
from recall_core.live.smoothing import TrackSmoother
from recall_core.model.predictor import Predictor
from recall_core.networks.backbones.catalogue import traits_of
from recall_core.teaching.live_views import no_frame_error
from recall_ros.base.calls import call, extraction_seconds, image_count, timeout_of
from recall_ros.base.diagnostics import Rate, Report
from recall_ros.base.frame_tap import FrameTap
from recall_ros.base.newest_tracks import NewestTracks
from recall_ros.base.node import RESULTS, RecallNode
from recall_ros.base.process import run
from recall_ros.base.settings import ClassifierSettings
from recall_ros.base.workers import wait_until
from recall_ros.classifier.find_action import FindAction
from recall_ros.classifier.locator import Locator
from recall_ros.classifier.markers import MarkerOutput
from recall_ros.classifier.model_follower import NO_MODEL, ModelFollower
from recall_ros.classifier.objects_topic import ObjectsOutput
from recall_ros.classifier.threshold_follower import ThresholdFollower
from recall_ros.classifier.transforms import Transforms
from recall_ros.classifier.vision_topics import VisionOutput
from recall_ros.convert import messages
from recall_ros.msg import FeatureArray, Label, LabelArray
from recall_ros.srv import Classify, ExtractFeatures

ENDED_LIKELIHOOD = 0.5  # of a track that has ended while its frame was on the way


class ClassifierNode(RecallNode[ClassifierSettings]):
    def __init__(self) -> None:
        super().__init__("classifier_node", ClassifierSettings())
        self._smoother = TrackSmoother()
        self._tap = FrameTap()
        self._rate = Rate()
        self._label_age = 0.0
        self._labels = self.create_publisher(LabelArray, "labels", RESULTS)
        self._markers = MarkerOutput(self)
        self._tracks = NewestTracks(self)
        locator, self._transforms = Locator(self._tracks), Transforms(self)
        self._vision = VisionOutput(self, locator)
        self._objects = ObjectsOutput(self, locator, self._transforms)
        self._extractor = self.create_client(ExtractFeatures, "extract_features")
        self._model = ModelFollower(self, self._on_model)
        self._threshold = ThresholdFollower(self)
        self._find = FindAction(self, self._model, locator, self._transforms)
        self._labeller = self.worker(self._label_frame)
        self.listen(FeatureArray, "features", self._labeller.offer)
        self.serve(Classify, "classify", self._classify)

    def load(self, undo: ExitStack) -> None:
        self._objects.reset()

    def start(self, undo: ExitStack) -> None:
        undo.callback(self._transforms.stop)
        undo.callback(self._find.stop)
        self._objects.start()
        self._smoother = TrackSmoother()
        self._model.catch_up()

    def report(self) -> Report:
        predictor = self._model.predictor
        return Report(
            {
                "model_version": predictor.version if predictor else "none",
                "known_threshold": self.settings.known_threshold,
                "rate_hz": self._rate.hertz,
                "label_age_s": self._label_age,
                "dropped_frames": self._labeller.dropped,
                "find_goals": len(self._find.searches),
                "remembered_objects": self._objects.count,
            },
            warnings=[] if predictor else [NO_MODEL],
        )

    def _on_model(self, predictor: Predictor) -> None:
        self._vision.announce(predictor)
        self._objects.follow(predictor)

    def _label_frame(self, frame: FeatureArray) -> None:
        predictor = self._model.predictor  # read once: a new model takes over between two frames
        if predictor is None:
            return
        searches = self._find.searches  # a goal that comes from now on is later than this frame
        tracks = [region.track_id for region in frame.regions]
        features = self._smoother.smooth(
            tracks,
            messages.features_of(frame, predictor.backbone),
            weight=self.settings.smoothing,
            tracked=frame.tracked,
            now=time.monotonic(),
            likeness=traits_of(predictor.backbone.name).likeness,
        )
        label = self._one_each if self._tracks.are_found_objects() else self._labelled
        labelled = label(predictor, features, frame)
        labels = LabelArray(header=frame.header, model_version=predictor.version, labels=labelled)
        self._labels.publish(labels)
        self._tap.offer((predictor, labels))
        for search in searches:
            search.offer(labels)
        looks = dict(zip(tracks, features, strict=True))
        self._objects.offer(predictor, labels, frame.tracked, looks)
        self._vision.publish(labels)
        self._markers.publish(labels)
        self._rate.tick()
        now = self.get_clock().now().nanoseconds
        self._label_age = (now - messages.nanoseconds(frame.header)) / 1e9

    def _labelled(self, predictor: Predictor, features: Floats, frame: FeatureArray) -> list[Label]:
        guesses = predictor.predict(features, self.settings.known_threshold)
        return list(map(messages.label, guesses, frame.regions))

    def _one_each(self, predictor: Predictor, features: Floats, frame: FeatureArray) -> list[Label]:
        regions, threshold = frame.regions, self.settings.known_threshold
        tracks = (self._tracks.track(region.track_id) for region in regions)
        likelihoods = [track.likelihood if track else ENDED_LIKELIHOOD for track in tracks]
        pairs = zip(predictor.predict(features), likelihoods, strict=True)
        guesses = [weighed(guess, likelihood, threshold) for guess, likelihood in pairs]
        by_depth = any(region.has_position for region in regions)
        rows = one_label_each(list(map(messages.box_of, regions)), likelihoods, guesses, by_depth)
        return [messages.label(guesses[row], regions[row]) for row in rows]

    def _classify(self, request: Any, reply: Any) -> None:
        timeout = timeout_of(request, self.settings.classify_timeout)
        if count := image_count(request):
            extract = ExtractFeatures.Request(
                images=request.images, compressed_images=request.compressed_images
            )
            described = call(self._extractor, extract, request.timeout or extraction_seconds(count))
            predictor = self._model.newest(timeout)
            features = messages.features_of(described.features, predictor.backbone)
            reply.labels = self._labelled(predictor, features, described.features)
            reply.model_version = predictor.version
        else:
            labels = self._next_labels(timeout)
            reply.header, reply.labels = labels.header, labels.labels
            reply.model_version = labels.model_version
        reply.message = f"{len(reply.labels)} label(s)"

    def _next_labels(self, timeout: float) -> LabelArray:
        deadline, newest = time.monotonic() + timeout, self._model.newest(timeout)
        with self._tap.opened() as take:
            while labelled := wait_until(take, deadline - time.monotonic()):
                predictor, labels = labelled
                if predictor is newest or predictor is self._model.predictor:
                    return labels
        raise no_frame_error(timeout)


def main() -> None:
    run(ClassifierNode)
