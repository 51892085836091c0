"""The boxes of another detector."""

from recall_core.geometry.boxes import Box
from recall_core.geometry.frame import Frame
from recall_core.perception.finders.base import Finder, FinderSettings, Proposal

MIN_SIDE = 4


class Boxes(Finder):
    name = "boxes"
    needs = ("boxes",)

    def find(self, frame: Frame, settings: FinderSettings) -> list[Proposal]:
        inside = (box.intersection(Box.whole(frame.image)) for box in frame.boxes or [])
        return [Proposal(box) for box in inside if min(box.width, box.height) >= MIN_SIDE]
