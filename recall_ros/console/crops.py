"""The crops that a capture takes, picked from the `crops` topic as the learner names them."""

import threading
from collections import deque
from collections.abc import Callable, Iterable

from recall_core.arrays import Rgb
from recall_core.teaching.live_views import no_frame_error
from recall_ros.base.workers import wait_until
from recall_ros.convert.images import to_rgb
from recall_ros.convert.messages import nanoseconds
from recall_ros.msg import CropArray, ViewOrigin

KEPT_FRAMES = 90  # three seconds of a fast camera, for a slow backbone to name one of
FIRST_SECONDS = 10.0


class CropKeeper:
    def __init__(self) -> None:
        self._frames: deque[CropArray] = deque(maxlen=KEPT_FRAMES)
        self._picked: dict[tuple[int, int], Rgb | None] = {}
        self._flowing = threading.Event()

    def add(self, frame: CropArray) -> None:
        self._frames.append(frame)
        self._flowing.set()

    def await_first(self, check: Callable[[], None]) -> None:
        """Or the first views would be taken before the subscription is connected."""

        def flowing(seconds: float) -> bool:
            check()
            return self._flowing.wait(seconds)

        if not wait_until(flowing, FIRST_SECONDS):
            raise no_frame_error(FIRST_SECONDS)

    def pick(self, origins: Iterable[ViewOrigin]) -> list[Rgb]:
        keys = [(nanoseconds(origin), origin.track_id) for origin in origins]
        for key in keys:
            if self._picked.get(key) is None:
                self._picked[key] = self._closest(*key)
        return [crop for key in keys if (crop := self._picked[key]) is not None]

    def _closest(self, stamp: int, track_id: int) -> Rgb | None:
        """The very crop, unless its message was lost on the way here."""
        frames = sorted(self._frames.copy(), key=lambda f: abs(nanoseconds(f.header) - stamp))
        own = (c for frame in frames for c in frame.crops if c.region.track_id == track_id)
        return None if (crop := next(own, None)) is None else to_rgb(crop.image)
