"""How long a frame may wait for a slow network, without the next frame having to wait for it."""

import math

LONGEST_WAIT = 3.0
FAST_PERIOD = 0.2  # seconds between frames; a faster camera is never waited on
SHARE_OF_PERIOD = 0.8


class Patience:
    def __init__(self) -> None:
        self._last = -math.inf

    def seconds(self, now: float) -> float:
        """To be called once per frame. Being under the period, a wait never makes the next."""
        period, self._last = now - self._last, now
        return min(SHARE_OF_PERIOD * period, LONGEST_WAIT) if period > FAST_PERIOD else 0.0
