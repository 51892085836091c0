"""A capture from a video, through the camera stage, on the pipeline's simulated clock."""

from contextlib import nullcontext

from recall_core.arrays import no_progress
from recall_core.geometry.frame import Frame
from recall_core.model.model import Model
from recall_core.networks.backbones.catalogue import traits_of
from recall_core.perception.finders.base import FinderSettings
from recall_core.perception.pipeline import Pipeline
from recall_core.teaching.live.capture import CaptureRequest, Review, capture


class Playback:
    """A `LiveCamera` whose frames go on while the backbone works."""

    def __init__(self, images, period, finder, engine, costs):
        nothing = Model.empty("analytic", engine.id).predictor
        self.pipeline = Pipeline(
            finder, engine, nothing, FinderSettings(max_objects=32), costs=costs
        )
        self._images, self._period = iter(images), period
        self._engine, self._costs = engine, costs
        self._newest, self.described = None, 0

    def wait(self, seconds):
        end = self.pipeline.now + seconds
        while self.pipeline.now < end:
            image = next(self._images, None)
            if image is None:
                self.pipeline.now = end
                return
            for scene in self.pipeline.play(
                Frame(image, stamp=round(1e9 * self.pipeline.now)), self._period
            ):
                self._newest = scene

    def capture(self, timeout, views=16):
        """The views, and the review. A view's stamp is on that clock."""
        review, likeness = Review(), traits_of(self._engine.id.name).likeness
        request = CaptureRequest(0, 0, timeout, views, 5, 600.0, likeness, review, self._clock)
        return capture(self, request, None, no_progress), review

    def watching(self):
        return nullcontext(self._next_scene)

    def take_view(self, track_id):
        return self.pipeline.camera.take_view(track_id, self.pipeline.now)

    def describe(self, crops):
        self.described += len(crops)
        self.wait(self._costs.crop * len(crops))
        return self._engine.extract(crops)

    def _clock(self):
        return self.pipeline.now

    def _next_scene(self, seconds):
        if self._newest is None:
            self.wait(self._period / 2)
        scene, self._newest = self._newest, None
        return scene
