"""Steady labels along a track. Features are averaged, so a new model applies at once."""

from dataclasses import dataclass

import numpy as np

from recall_core.arrays import Floats, unit
from recall_core.networks.backbones.record import Likeness

FORGET_AFTER_SECONDS = 3.0


@dataclass
class _Past:
    average: Floats
    seen_at: float
    jumped: bool = False


class TrackSmoother:
    def __init__(self) -> None:
        self._past: dict[int, _Past] = {}

    def smooth(
        self,
        tracks: list[int],
        features: Floats,
        *,
        weight: float,
        tracked: bool,
        now: float,
        likeness: Likeness = Likeness(),
    ) -> Floats:
        """`weight` is that of the past. Unless `tracked`, a track's object may be swapped."""
        self._past = {
            track: past
            for track, past in self._past.items()
            if now - past.seen_at < FORGET_AFTER_SECONDS
        }
        smoothed = np.array(features)
        for row, track in enumerate(tracks):
            past, current = self._past.get(track), features[row]
            if past is None or not weight:
                past = _Past(current, now)
            elif unit(past.average) @ unit(current) >= likeness.same_object:
                past = _Past(weight * past.average + (1 - weight) * current, now)
            elif tracked and not past.jumped:
                past = _Past(past.average, now, jumped=True)  # one odd frame: a hand, or blur
            else:
                past = _Past(current, now)
            self._past[track], smoothed[row] = past, past.average
        return smoothed
