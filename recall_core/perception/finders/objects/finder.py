"""The crop mode `objects`: a look at the whole frame, and a closer one at each quarter."""

from pathlib import Path

import numpy as np
from scipy.special import expit

from recall_core.arrays import Floats, Mask, Rgb
from recall_core.geometry.boxes import Box, box_at, corners_of, sides
from recall_core.geometry.camera import Intrinsics
from recall_core.geometry.frame import Frame
from recall_core.geometry.pieces import Pieces
from recall_core.networks.finder.network import Owl
from recall_core.perception.finders.base import Finder, FinderSettings, Proposal
from recall_core.perception.finders.objects.candidates import Candidates, Look, merged, parts_among
from recall_core.perception.finders.objects.solids import refined

CLOSER_SHARE = 0.6  # of each side, so that the quarters overlap
LEAST_SIDE_FOR_CLOSER = 300  # pixels; a smaller image has no more to show
CUT_MARGIN = 0.01  # of a window: a box that ends there may go on outside
MIN_SIDE = 8  # pixels
# A box loses rating as far as it looks more than usually like a hand, a table or a label.
OTHERS_WEIGHT, USUAL_OTHERS = 0.2, -1.5
NO_THING = -2.0


class ObjectFinder(Finder):
    name = "objects"

    def __init__(
        self,
        folder: Path | None = None,
        device: str = "auto",
        precision: str = "auto",
        cpu_share: float = 1.0,
    ) -> None:
        """`folder` is an exported one; without it, the network is downloaded on first use."""
        self._network = Owl(folder, device, precision, cpu_share)
        self.target = self._network.target

    def find(self, frame: Frame, settings: FinderSettings) -> list[Proposal]:
        return self.proposals(frame)

    def proposals(self, frame: Frame, closer: bool = True) -> list[Proposal]:
        windows = windows_of(frame.image)[: None if closer else 1]
        return _proposals(sifted([self.look(frame.image, window) for window in windows], frame))

    def with_parts(self, image: Rgb) -> tuple[list[Proposal], Mask]:
        """And which of them seem to be parts, for a caller who can tell better."""
        whole, *closer = (self.look(image, window) for window in windows_of(image))
        found = merged(whole, closer)
        return _proposals(found), parts_among(found)

    def look(self, image: Rgb, window: Box) -> Look:
        """One pass of the network."""
        answers = self._network(image[window.slices])
        own, whole = corners_of([window, Box.whole(image)])
        corners = answers.corners + np.tile(own[:2], 2)
        margins = CUT_MARGIN * np.tile(sides(own), 2)
        cut = ((np.abs(corners - own) < margins) & (own != whole)).any(axis=1)
        ratings = answers.things - OTHERS_WEIGHT * (answers.others - USUAL_OTHERS)
        usable = ~cut & (answers.things > NO_THING) & large_enough(corners)
        return Look(own, Candidates(corners, ratings)[usable])


def windows_of(image: Rgb) -> list[Box]:
    """The whole image first."""
    whole = Box.whole(image)
    if min(whole.width, whole.height) < LEAST_SIDE_FOR_CLOSER:
        return [whole]
    width, height = round(CLOSER_SHARE * whole.width), round(CLOSER_SHARE * whole.height)
    across, down = (0, whole.width - width), (0, whole.height - height)
    return [whole, *(Box(x, y, width, height) for y in down for x in across)]


def large_enough(corners: Floats) -> Mask:
    return np.asarray((sides(corners) >= MIN_SIDE).all(axis=1))


def sifted(looks: list[Look], frame: Frame) -> Candidates:
    """One box per object, the best first. The first look is that at the whole frame."""
    found, whole = merged(looks[0], looks[1:]), corners_of([Box.whole(frame.image)])[0]
    if frame.depth is not None:
        camera = frame.camera or Intrinsics.typical(*frame.depth.shape[::-1])
        found = refined(found, Pieces(frame.depth, camera), frame.image)
    else:
        found = found[~parts_among(found)]
    inside = found.corners.clip(0, np.tile(whole[2:], 2))
    return Candidates(inside, found.ratings)[large_enough(inside)]


def _proposals(found: Candidates) -> list[Proposal]:
    rows = zip(found.corners, expit(found.ratings).tolist(), strict=True)
    return [Proposal(box_at(corners), None, likelihood) for corners, likelihood in rows]
