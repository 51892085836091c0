"""Crop only the frames that the backbone will have time for, and as late as possible."""

PATIENCE_SECONDS = 1.0
# A fresher frame is worth waiting for while it costs no more than this share of the rate.
WORTH_WAITING = 0.2


class Pacer:
    """One frame is under way at a time. While none is answered, all may pass. Not thread-safe."""

    def __init__(self) -> None:
        self._answering = False
        self._awaited: int | None = None
        self._sent_at = self._closed_until = 0.0
        self._arrived_at = self._interval = 0.0

    def arrived(self, now: float) -> None:
        """A frame has come from the camera."""
        self._interval += 0.2 * (min(now - self._arrived_at, PATIENCE_SECONDS) - self._interval)
        self._arrived_at = now
        if self._awaited is None:
            self._closed_until = 0.0

    def is_open(self, now: float) -> bool:
        return now >= self._closed_until

    def sent(self, stamp: int, now: float) -> None:
        self._closed_until = now + PATIENCE_SECONDS if self._answering else 0.0
        self._awaited, self._sent_at, self._answering = stamp, now, False

    def answered(self, stamp: int, now: float) -> None:
        self._answering = True
        if stamp == self._awaited:
            until_next = self._arrived_at + self._interval - now
            wait = until_next < WORTH_WAITING * (now - self._sent_at)
            self._awaited = None
            self._closed_until = self._arrived_at + 1.5 * self._interval if wait else 0.0
