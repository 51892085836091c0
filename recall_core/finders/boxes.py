"""The boxes of another detector."""

from recall_core.finders.base import Finder, FinderSettings, Proposal
from recall_core.vision.frame import Frame
from recall_core.vision.geometry import Box

MIN_SIDE = 4


class Boxes(Finder):
    name = "boxes"
    needs = ("boxes",)

    def find(self, frame: Frame, settings: FinderSettings) -> list[Proposal]:
        inside = (box.intersection(Box.whole(frame.image)) for box in frame.boxes or [])
        return [Proposal(box) for box in inside if min(box.width, box.height) >= MIN_SIDE]
