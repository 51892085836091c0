"""The tables, floors and walls of a cloud. Lengths are in metres."""

from dataclasses import dataclass

import cv2
import numpy as np

from recall_core.arrays import Floats, Mask
from recall_core.geometry.cloud import Cloud, Plane, noise

MIN_PLANE_LENGTH = 0.2  # a shorter plane is the side of an object
WALL_THICKNESS = 0.03
WALL_LENGTH = 0.5  # on a table, a shorter plane may be a large box
# Shares of the readings in range.
MIN_PLANE_SHARE = 0.03
MAX_SHARE_BEHIND_WALL = 0.05
PLANES_TRIED = 5


@dataclass(frozen=True, eq=False)
class Surface:
    plane: Plane
    outline: Floats  # convex, in the plane's own coordinates
    length: float
    share: float


def surfaces_of(cloud: Cloud) -> list[Surface]:
    """The large planes, the largest first."""
    surfaces = []
    rest = cloud.valid
    for _ in range(PLANES_TRIED):
        found = cloud.largest_plane(rest)
        if found is None or found[1].sum() < MIN_PLANE_SHARE * cloud.valid.sum():
            break
        plane, cells = found
        # Stray cells elsewhere lie in the same plane by chance.
        _, parts = cv2.connectedComponents(cells.astype(np.uint8))
        sizes = np.bincount(parts[cells], minlength=parts.max() + 1)
        main = cells & (sizes >= 0.1 * sizes.max())[parts]
        outline = cv2.convexHull(plane.flattened(cloud.points[main]))
        if (length := max(cv2.minAreaRect(outline)[1])) > MIN_PLANE_LENGTH:
            share = float(cells.sum() / cloud.valid.sum())
            surfaces.append(Surface(plane, np.asarray(outline, np.float32), length, share))
        rest = rest & (np.abs(plane.heights(cloud.points)) > 2 * noise(cloud.depth))
    return surfaces


def is_wall(cloud: Cloud, surface: Surface) -> bool:
    """A wall is a plane with nothing behind it."""
    behind = surface.plane.heights(cloud.points[cloud.valid]) < -WALL_THICKNESS
    return bool(behind.mean() < MAX_SHARE_BEHIND_WALL)


def before_walls(cloud: Cloud, surfaces: list[Surface]) -> Mask:
    free = cloud.valid
    for surface in surfaces:
        if is_wall(cloud, surface):
            free = free & clear_of(cloud, surface.plane)
    return free


def clear_of(cloud: Cloud, plane: Plane) -> Mask:
    return plane.heights(cloud.points) > 1.6 * noise(cloud.depth)
