"""The left and the right half of the image."""

from recall_core.finders.base import Finder, Proposal
from recall_core.vision.geometry import Box


class Halves(Finder):
    name = "toy"

    def find(self, frame, settings):
        height, width = frame.image.shape[:2]
        boxes = Box(0, 0, width // 2, height), Box(width // 2, 0, width - width // 2, height)
        return [Proposal(box) for box in boxes if box.area]


TOY = Halves
