"""The finder interface."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from recall_core.arrays import Mask, Rgb
from recall_core.geometry.boxes import Box
from recall_core.geometry.camera import Intrinsics
from recall_core.geometry.cloud import Cloud
from recall_core.geometry.frame import Frame
from recall_core.media.crops import cut_out

MAX_OBJECTS = 64  # the highest limit that a caller can set


@dataclass(frozen=True)
class FinderSettings:
    center_fraction: float = 1.0
    depth_range: tuple[float, float] = (0.15, 1.5)
    max_objects: int = 8


class Proposal(NamedTuple):
    box: Box  # inside the image, and not empty
    mask: Mask | None = None  # of the image's size
    likelihood: float = 1.0  # that it is a whole object


class Finder(ABC):
    """One instance sees all frames of a camera."""

    name: ClassVar[str]  # the crop mode
    needs: ClassVar[tuple[str, ...]] = ()  # of a frame's "depth" and "boxes"
    tracked: ClassVar[bool] = True  # False if it gives one fixed place, whatever is in it

    @abstractmethod
    def find(self, frame: Frame, settings: FinderSettings) -> list[Proposal]:
        """The best first; those past `max_objects` are dropped."""

    def crop(self, image: Rgb, proposal: Proposal) -> Rgb:
        """The square that the backbone sees."""
        return cut_out(image, proposal.box, proposal.mask)


class DepthFinder(Finder):
    needs = ("depth",)

    @abstractmethod
    def objects(self, cloud: Cloud) -> list[Mask]:
        """Each object's cells, the best first."""

    def find(self, frame: Frame, settings: FinderSettings) -> list[Proposal]:
        assert frame.depth is not None
        camera = frame.camera or Intrinsics.typical(*frame.depth.shape[::-1])
        cloud = Cloud(frame.depth, camera, *settings.depth_range)
        masks = map(cloud.grid.full_size, self.objects(cloud)[:MAX_OBJECTS])
        return [Proposal(Box.of_mask(mask), mask) for mask in masks]
