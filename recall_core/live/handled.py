"""Things that move before a camera at rest, as in a hand.

When such a thing turns, the flow follows its surface, so a carried box shrinks and slides off it.
What the finder itself saw is then the only thing to go by.
"""

import math
from typing import NamedTuple

import numpy as np

from recall_core.arrays import Floats, Mask, Rgb
from recall_core.geometry.boxes import Box, box_at, sides
from recall_core.perception.camera.change import shares_moved
from recall_core.perception.camera.colours import colours_in

HANDLED_MOTION = 0.25  # of a box; a hand that only passes covers less
SAME_COLOURS = 0.7
REACH = 1.5  # how far a thing gets between two looks, in its own diagonals


class AsFound(NamedTuple):
    """A box in the very frame that the finder looked at."""

    image: Rgb
    box: Box
    colours: Floats
    motion: float

    @property
    def handled(self) -> bool:
        return self.motion > HANDLED_MOTION

    def size_match(self, other: "AsFound") -> float:
        small, large = sorted((self.box.area, other.box.area))
        return small / large

    def may_be(self, other: "AsFound") -> bool:
        reach = REACH * math.hypot(self.box.width, self.box.height)
        near = math.dist(self.box.centre, other.box.centre) < reach
        return near and bool(self.colours @ other.colours > SAME_COLOURS)


class Looked(NamedTuple):
    image: Rgb
    moved: Mask | None  # its cells, if the camera was at rest

    def motions(self, corners: Floats) -> Floats:
        if self.moved is None:
            return np.zeros(len(corners))
        return shares_moved(self.moved, corners, *self.image.shape[1::-1])

    def as_found(self, corners: Floats) -> list[AsFound]:
        boxes, motions = map(box_at, corners), self.motions(corners).tolist()
        return [
            AsFound(self.image, box, colours_in(self.image, box), motion)
            for box, motion in zip(boxes, motions, strict=True)
        ]


def unshrunk(before: Floats, carried: Floats, handled: Mask) -> Floats:
    """The carried boxes, with the handled ones at the size that they had."""
    centres, half = (carried[:, :2] + carried[:, 2:]) / 2, sides(before) / 2
    return np.where(handled[:, None], np.hstack([centres - half, centres + half]), carried)
