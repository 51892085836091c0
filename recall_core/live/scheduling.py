"""Spend the backbone's time on the tracks of a frame that need it most."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from recall_core.arrays import Floats, Rgb
from recall_core.networks.backbones.engine import Engine
from recall_core.networks.backbones.record import BackboneId

THUMBNAIL = (16, 16)
# Changes are the mean difference of two thumbnails, over their contrast.
OTHER_OBJECT = 0.6
CHANGE_PER_SECOND = 0.05  # what waiting counts as, so that every track has its turn
LEAST_CONTRAST = 10.0  # grey levels; noise on a plain surface is no change
FORGET_AFTER_SECONDS = 3.0
FAVOUR_SECONDS = 3.0


@dataclass(frozen=True)
class Described:
    thumbnail: Floats
    backbone: BackboneId
    features: Floats
    at: float

    def change(self, thumbnail: Floats) -> float:
        contrast = max(float(self.thumbnail.std(axis=(0, 1)).mean()), LEAST_CONTRAST)
        return float(np.abs(thumbnail - self.thumbnail).mean()) / contrast


class TrackScheduler:
    """A track that is passed over repeats its last features."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._described: dict[int, Described] = {}
        self._seconds_per_crop = 0.0
        self._favourite = 0, 0.0  # a track, and until when
        self.repeated = 0

    def favour(self, track: int) -> None:
        """Let the track that is being taught go first, for a while."""
        self._favourite = track, self._clock() + FAVOUR_SECONDS

    def features(
        self, engine: Engine, tracks: list[int], crops: list[Rgb], budget: float
    ) -> Floats:
        """One row per crop. A track that is new, or looks like another object, never waits."""
        if not budget or not tracks or 0 in tracks or len(set(tracks)) < len(tracks):
            return engine.extract(crops)  # no budget, or no ids to go by
        now = self._clock()
        self._described = {
            track: last
            for track, last in self._described.items()
            if last.backbone == engine.id
            and (track in tracks or now - last.at < FORGET_AFTER_SECONDS)
        }
        thumbnails = [thumbnail_of(crop) for crop in crops]
        needs = np.array([self._need(*pair, now) for pair in zip(tracks, thumbnails, strict=True)])
        affordable = int(budget / self._seconds_per_crop) if self._seconds_per_crop else 1
        chosen = np.argsort(-needs, kind="stable")[: max(1, affordable, int(np.isinf(needs).sum()))]
        fresh = self._timed(engine, [crops[row] for row in chosen])
        for row, features in zip(chosen, fresh, strict=True):
            self._described[tracks[row]] = Described(thumbnails[row], engine.id, features, now)
        self.repeated += len(tracks) - len(chosen)
        return np.stack([self._described[track].features for track in tracks])

    def _need(self, track: int, thumbnail: Floats, now: float) -> float:
        favourite, until = self._favourite
        last = None if track == favourite and now < until else self._described.get(track)
        if last is None or (change := last.change(thumbnail)) >= OTHER_OBJECT:
            return np.inf
        return change + CHANGE_PER_SECOND * (now - last.at)

    def _timed(self, engine: Engine, crops: list[Rgb]) -> Floats:
        started = self._clock()
        features = engine.extract(crops)
        latest = (self._clock() - started) / len(crops)
        self._seconds_per_crop = 0.8 * (self._seconds_per_crop or latest) + 0.2 * latest
        return features


def thumbnail_of(crop: Rgb) -> Floats:
    sampled = cv2.resize(crop, (4 * THUMBNAIL[0], 4 * THUMBNAIL[1]))  # whole factors are quick
    return np.asarray(cv2.resize(sampled, THUMBNAIL, interpolation=cv2.INTER_AREA), np.float32)
