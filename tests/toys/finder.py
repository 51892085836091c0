"""The left and the right half of the image."""

from recall_core.geometry.boxes import Box
from recall_core.perception.finders.base import Finder
from recall_core.perception.objects import Objects


class Halves(Finder):
    name = "toy"

    def find(self, frame, window, settings):
        height, width = frame.image.shape[:2]
        boxes = Box(0, 0, width // 2, height), Box(width // 2, 0, width - width // 2, height)
        return Objects.in_boxes([box for box in boxes if box.area])


TOY = Halves
