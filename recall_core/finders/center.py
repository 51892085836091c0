"""A square in the middle of the image."""

from recall_core.arrays import Rgb
from recall_core.finders.base import Finder, FinderSettings, Proposal
from recall_core.vision.frame import Frame
from recall_core.vision.geometry import Box


class Center(Finder):
    name = "center"
    tracked = False

    def find(self, frame: Frame, settings: FinderSettings) -> list[Proposal]:
        height, width = frame.image.shape[:2]
        side = max(1, round(min(width, height) * settings.center_fraction))
        return [Proposal(Box((width - side) // 2, (height - side) // 2, side, side))]

    def crop(self, image: Rgb, proposal: Proposal) -> Rgb:
        return image[proposal.box.slices]
