"""One goal of `find`: what it has seen, and whether that ends it."""

import time
from collections import deque
from dataclasses import dataclass
from typing import Any

from recall_core.errors import NotFoundError, TransformError
from recall_core.geometry.places import Place
from recall_core.names import clean_name
from recall_core.teaching.live_views import no_frame_error
from recall_ros.action import Find
from recall_ros.base.calls import timeout_of
from recall_ros.base.settings import ClassifierSettings
from recall_ros.classifier.locator import Locator
from recall_ros.classifier.transforms import TransformMissingError, Transforms, checked_frame
from recall_ros.convert.messages import nanoseconds
from recall_ros.convert.places import put_place
from recall_ros.msg import Label, LabelArray

# No frame is under way for longer. An older stamp is from another clock, such as a bag's.
MAX_FRAME_AGE = 5 * 10**9


@dataclass(frozen=True)
class _Hit:
    header: Any
    label: Label
    place: Place | None
    moment: float


class Search:
    """The labeller's thread offers frames, and the one that spins does the rest."""

    def __init__(self, goal: Find.Goal, settings: ClassifierSettings, stamp: int) -> None:
        self.name = clean_name(goal.name)
        self.timeout = timeout_of(goal, settings.find_timeout)
        self.target = checked_frame("target_frame", goal.target_frame)
        self.stopped = False
        self._stamp, self._patience = stamp, settings.transform_timeout
        self._deadline = time.monotonic() + self.timeout
        self._offered: deque[LabelArray] = deque()
        self._hits: list[_Hit] = []
        self._frames, self._best_score = 0, 0.0

    def offer(self, labels: LabelArray) -> None:
        # A robot that has just turned must not be told of what it saw before.
        if not 0 < self._stamp - nanoseconds(labels.header) < MAX_FRAME_AGE:
            self._offered.append(labels)

    def feedback(self) -> Find.Feedback:
        return Find.Feedback(
            stage="locating" if self._hits else "looking",
            frames=self._frames,
            best_score=self._best_score,
            seconds_left=max(0.0, self._deadline - time.monotonic()),
        )

    def settle(self, result: Find.Result, locator: Locator, transforms: Transforms) -> bool:
        """Whether it is found, and `result` filled. Raises once it cannot be any more."""
        while self._offered:
            self._look(self._offered.popleft(), locator)
        if self._hits:
            return self._locate(result, transforms)
        if time.monotonic() < self._deadline:
            return False
        if not self._frames:
            raise no_frame_error(self.timeout)
        raise NotFoundError(
            f"{self.name!r} was not seen within {self.timeout:g} s, in {self._frames} frame(s); "
            f"its best score was {self._best_score:.2f}"
        )

    def _look(self, labels: LabelArray, locator: Locator) -> None:
        named = [label for label in labels.labels if label.name == self.name]
        self._frames += 1
        self._best_score = max([self._best_score, *(label.score for label in named)])
        if known := [label for label in named if label.known]:
            best = max(known, key=lambda label: (label.region.has_position, label.score))
            place = locator.place(labels.header, best)
            if place or not self._hits:  # a gap in depth must not end the wait for a transform
                self._hits.append(_Hit(labels.header, best, place, time.monotonic()))

    def _locate(self, result: Find.Result, transforms: Transforms) -> bool:
        """Every hit is tried: the first may be older than all transforms, the last newer."""
        problem: TransformError | None = None
        for hit in self._hits:
            try:
                if place := hit.place:
                    place = transforms.into(self.target, place.frame, place.stamp)(place)
            except TransformError as error:
                problem = error
                continue
            _fill(result, hit, place)
            result.message = f"found {self.name!r}" + ("" if place else ", but with no position")
            return True
        patient = time.monotonic() - self._hits[0].moment < self._patience
        if patient and isinstance(problem, TransformMissingError):
            return False
        _fill(result, self._hits[-1], None)
        raise TransformError(f"{self.name!r} was seen, but there is {problem}")


def _fill(result: Find.Result, hit: _Hit, place: Place | None) -> None:
    result.header, result.score = hit.header, hit.label.score
    result.box, result.track_id = hit.label.region.roi, hit.label.region.track_id
    put_place(place, result)
