"""A square in the middle of the image."""

from recall_core.arrays import Mask, Rgb
from recall_core.geometry.boxes import Box
from recall_core.geometry.frame import Frame
from recall_core.perception.finders.base import Finder, FinderSettings
from recall_core.perception.objects import Objects


class Center(Finder):
    name = "center"
    tracked = False

    def find(self, frame: Frame, window: Box, settings: FinderSettings) -> Objects:
        width, height = window.width, window.height
        side = max(1, round(min(width, height) * settings.center_fraction))
        return Objects.in_boxes([Box((width - side) // 2, (height - side) // 2, side, side)])

    def crop(self, image: Rgb, box: Box, mask: Mask | None) -> Rgb:
        return image[box.slices]
