"""A frame waits for a slow network only while no newer frame waits behind it."""

import math
import time
from collections.abc import Callable

LONGEST_WAIT = 2.0
POLL_SECONDS = 0.01
FAST_PERIOD = 0.6  # between frames; behind such a camera, waiting would only delay the labels
HURRY_SECONDS = 1.0  # until it is tried again whether the camera is fast


class Patience:
    def __init__(self, superseded: Callable[[], bool]) -> None:
        """`superseded` tells whether a newer frame has come."""
        self._superseded = superseded
        self._hurried_until = -math.inf

    @property
    def hurried(self) -> bool:
        return time.monotonic() < self._hurried_until

    def wait(self, done: Callable[[float], bool]) -> None:
        """`done` blocks for up to the seconds that it is given."""
        start = time.monotonic()
        while not done(0 if self.hurried else POLL_SECONDS) and not self.hurried:
            now = time.monotonic()
            if self._superseded() and now - start < FAST_PERIOD:
                self._hurried_until = now + HURRY_SECONDS
            if self._superseded() or now - start > LONGEST_WAIT:
                return
