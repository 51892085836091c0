"""The backbone beside the frames: new tracks first, then those that look different."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from recall_core.arrays import Rgb
from recall_core.backbones.engine import Engine
from recall_core.live.background import Launch
from recall_core.live.patience import Patience
from recall_core.live.scheduling import FORGET_AFTER_SECONDS, Described, thumbnail_of
from recall_core.vision.images import sharpness

# Changes are as in `Described.change`, and ages in seconds.
SENSOR_NOISE = 0.08
DUE_AGE = 2.5
DUE_PRODUCT = 0.6  # of change and age: the more it has changed, the sooner
FIRST_WAIT = 1.0  # for a frame of which nothing is described yet


@dataclass(frozen=True)
class Description(Described):
    sharpness: float  # of the crop that the features are of


class Describer:
    """A frame takes the features that there are; a track without any is left out of it."""

    def __init__(self, launch: Launch, clock: Callable[[], float] = time.monotonic) -> None:
        """`launch` may drop a job that a later one replaces."""
        self._launch, self._clock, self._patience = launch, clock, Patience()
        self._described: dict[int, Description] = {}
        self._seen_at: dict[int, float] = {}
        self._newest: tuple[Engine, dict[int, Rgb]] | None = None  # while any of it may be due
        self._changed = threading.Condition()
        self.repeated = 0

    def features(self, engine: Engine, crops: dict[int, Rgb]) -> dict[int, Description]:
        """By track, in the order of `crops`, whose first is described first."""
        now = self._clock()
        with self._changed:
            seen_at = self._seen_at | dict.fromkeys(crops, now)
            self._seen_at = {t: at for t, at in seen_at.items() if now - at < FORGET_AFTER_SECONDS}
            self._described = {
                track: last
                for track, last in self._described.items()
                if last.backbone == engine.id and track in self._seen_at
            }
            self._newest = engine, crops
            patience = self._patience.seconds(now)
            if self._described.keys().isdisjoint(crops):
                patience = max(patience, FIRST_WAIT)
        self._launch(self._describe_next)
        with self._changed:
            self._changed.wait_for(lambda: self._newest is None, patience)
            ready = {track: self._described[track] for track in crops if track in self._described}
        self.repeated += sum(each.at < now for each in ready.values())
        return ready

    def _describe_next(self) -> None:
        with self._changed:
            if self._newest is None:
                return
            (engine, crops), now = self._newest, self._clock()
            needs = {track: self._need(track, crop, now) for track, crop in crops.items()}
            if not any(needs.values()):
                self._newest = None
                self._changed.notify_all()
                return
        track = max(needs, key=needs.__getitem__)
        crop = crops[track]
        [features] = engine.extract([crop])
        fresh = Description(thumbnail_of(crop), engine.id, features, now, sharpness(crop))
        with self._changed:
            self._described[track] = fresh
        self._launch(self._describe_next)

    def _need(self, track: int, crop: Rgb, now: float) -> float:
        if (last := self._described.get(track)) is None:
            return math.inf
        age = now - last.at
        if age < DUE_PRODUCT or (change := min(last.change(thumbnail_of(crop)), 1)) < SENSOR_NOISE:
            return 0.0
        return age * (1 + change) if age > DUE_AGE or change * age > DUE_PRODUCT else 0.0
