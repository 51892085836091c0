"""The backbone beside the frames: new tracks first, then those that look different."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from recall_core.arrays import Rgb
from recall_core.live.background import Background
from recall_core.live.patience import Patience
from recall_core.live.scheduling import FORGET_AFTER_SECONDS, Described, thumbnail_of
from recall_core.media.images import sharpness
from recall_core.networks.backbones.engine import Engine

# Changes are as in `Described.change`, and ages in seconds.
SENSOR_NOISE = 0.08
DUE_AGE = 2.5
OVERDUE = 4.5  # only a new track among the likelier ones goes before one of this age
LIKELY_SHARE = 0.7
DUE_PRODUCT = 0.6  # of change and age: the more it has changed, the sooner
CHANGE_AS_AGE = 0.5  # in the order of those that are due
SPARE_SECONDS = 1.0
REST = 0.25  # after nothing was due, until the crops are compared again
FIRST_WAIT = 1.0  # for a frame of which nothing is described yet


@dataclass(frozen=True)
class Description(Described):
    sharpness: float  # of the crop that the features are of


class Describer:
    """A frame takes the features that there are; a track without any is left out of it."""

    def __init__(self, background: Background, clock: Callable[[], float] = time.monotonic) -> None:
        self._launch, self._clock = background.launch, clock
        self._patience, self._spared_until = Patience(background.superseded), -math.inf
        self._described: dict[int, Description] = {}
        self._seen_at: dict[int, float] = {}
        self._newest: tuple[Engine, dict[int, Rgb]] | None = None  # while any of it may be due
        self._changed = threading.Condition()
        self._rested_at, self.repeated = -math.inf, 0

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
            if self._newest or now - self._rested_at > REST or crops.keys() - self._described:
                self._newest = engine, crops
            all_new = self._described.keys().isdisjoint(crops)
        self._launch(self._describe_next)
        self._settled(FIRST_WAIT * all_new)
        self._patience.wait(self._settled)
        with self._changed:
            ready = {track: self._described[track] for track in crops if track in self._described}
        self.repeated += sum(each.at < now for each in ready.values())
        return ready

    def spare(self) -> None:
        """Leave the backbone to a teaching for a moment: only new tracks are described."""
        self._spared_until = self._clock() + SPARE_SECONDS

    def drop_frame(self) -> None:
        """Let go of its crops, and of the engine."""
        with self._changed:
            self._newest = None

    def _settled(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self._newest is None, seconds)

    def _describe_next(self) -> None:
        with self._changed:
            if self._newest is None:
                return
            (engine, crops), now = self._newest, self._clock()
            needs = self._needs(crops, now)
            if not needs:
                self._newest, self._rested_at = None, now
                self._changed.notify_all()
                return
        track = max(needs, key=needs.__getitem__)
        crop = crops[track]
        [features] = engine.extract([crop])
        fresh = Description(thumbnail_of(crop), engine.id, features, now, sharpness(crop))
        with self._changed:
            self._described[track] = fresh
        self._launch(self._describe_next)

    def _needs(self, crops: dict[int, Rgb], now: float) -> dict[int, float]:
        """Of the tracks that are due. While nothing changes, none is."""
        new = {
            track: math.inf if place < LIKELY_SHARE * len(crops) else OVERDUE
            for place, track in enumerate(crops)
            if track not in self._described
        }
        if now < self._spared_until:
            return new
        old = {track: self._described[track] for track in crops if track not in new}
        changes = {track: min(old[track].change(thumbnail_of(crops[track])), 1) for track in old}
        if max(changes.values(), default=0) < SENSOR_NOISE:
            return new
        ages = {track: now - last.at for track, last in old.items()}
        # Old ones from a time of rest must not keep a new one waiting.
        waited = now - self._rested_at
        return new | {
            track: min(age, waited + DUE_AGE) + CHANGE_AS_AGE * changes[track]
            for track, age in ages.items()
            if age > DUE_AGE or changes[track] * age > DUE_PRODUCT
        }
