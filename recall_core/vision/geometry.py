"""Boxes in an image, and the camera that took it."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recall_core.arrays import Floats, Mask
from recall_core.vision.lens import Lens


@dataclass(frozen=True)
class Box:
    x: int
    y: int
    width: int
    height: int

    @classmethod
    def whole(cls, image: NDArray[Any]) -> "Box":
        return cls(0, 0, image.shape[1], image.shape[0])

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> "Box":
        return cls(round(x - width / 2), round(y - height / 2), round(width), round(height))

    @classmethod
    def of_mask(cls, mask: Mask) -> "Box":
        rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
        x, y = int(columns[0]), int(rows[0])
        return cls(x, y, int(columns[-1]) + 1 - x, int(rows[-1]) + 1 - y)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)

    def scaled(self, factor: float) -> "Box":
        """About its centre."""
        return Box.around(*self.centre, max(1, self.width * factor), max(1, self.height * factor))

    def intersection(self, other: "Box") -> "Box":
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return Box(x, y, max(0, right - x), max(0, bottom - y))

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        shared = self.intersection(other).area
        return shared / max(1, self.area + other.area - shared)


@dataclass(frozen=True)
class Intrinsics:
    """As in ROS and OpenCV, whole coordinates are the pixels' centres; a `Box` has their edges."""

    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int
    skew: float = 0.0
    lens: Lens | None = None
    origin: tuple[float, float] = (0.0, 0.0)  # of a second stereo camera, in the first's frame

    @classmethod
    def typical(cls, width: int, height: int) -> "Intrinsics":
        """Good enough to find objects, since planes stay planes, but not to place them."""
        focal = max(width, height)
        return cls(focal, focal, (width - 1) / 2, (height - 1) / 2, width, height)

    @property
    def usable(self) -> bool:
        finite = math.isfinite(self.fx + self.fy + self.cx + self.cy + self.skew)
        return finite and self.fx > 0 and self.fy > 0

    def cropped(self, window: Box) -> "Intrinsics":
        cx, cy = self.cx - window.x, self.cy - window.y
        return replace(self, cx=cx, cy=cy, width=window.width, height=window.height)

    def resized(self, width: int, height: int) -> "Intrinsics":
        across, down = width / (self.width or width), height / (self.height or height)
        return replace(
            self,
            fx=self.fx * across,
            fy=self.fy * down,
            cx=self.cx * across + (across - 1) / 2,
            cy=self.cy * down + (down - 1) / 2,
            width=width,
            height=height,
            skew=self.skew * across,
        )

    def points(self, x: Any, y: Any, depth: Any) -> Floats:
        """Pixels and depths to x right, y down and z forward from the lens, along a new last axis.

        A pixel that is outside the range of the lens's model has NaN for x and y.
        """
        down = (y - self.cy) / self.fy
        across = (x - self.cx - self.skew * down) / self.fx
        if self.lens:
            ideal = self.lens.undistorted(np.ravel(across + 1j * down)).reshape(np.shape(across))
            across, down = ideal.real, ideal.imag
        return np.stack(np.broadcast_arrays(across * depth, down * depth, depth), axis=-1)


def same_shape(first: tuple[float, ...], second: tuple[float, ...]) -> bool:
    """Whether an image of the one size may be a resized one of the other."""
    return abs(first[0] * second[1] / (first[1] * second[0]) - 1) <= 0.02
