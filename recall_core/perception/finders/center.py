"""A square in the middle of the image."""

from recall_core.arrays import Rgb
from recall_core.geometry.boxes import Box
from recall_core.geometry.frame import Frame
from recall_core.perception.finders.base import Finder, FinderSettings, Proposal


class Center(Finder):
    name = "center"
    tracked = False

    def find(self, frame: Frame, settings: FinderSettings) -> list[Proposal]:
        height, width = frame.image.shape[:2]
        side = max(1, round(min(width, height) * settings.center_fraction))
        return [Proposal(Box((width - side) // 2, (height - side) // 2, side, side))]

    def crop(self, image: Rgb, proposal: Proposal) -> Rgb:
        return image[proposal.box.slices]
