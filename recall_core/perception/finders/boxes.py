"""The boxes of another detector."""

from recall_core.geometry.boxes import Box
from recall_core.geometry.frame import Frame
from recall_core.perception.finders.base import MAX_OBJECTS, Finder, FinderSettings
from recall_core.perception.objects import Objects

MIN_SIDE = 4


class Boxes(Finder):
    name = "boxes"
    needs = ("boxes",)

    def find(self, frame: Frame, window: Box, settings: FinderSettings) -> Objects:
        inside = map(window.intersection, frame.boxes or [])
        usable = [box for box in inside if min(box.width, box.height) >= MIN_SIDE]
        return Objects.in_boxes(usable[:MAX_OBJECTS])
