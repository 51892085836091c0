"""What stands on the supporting plane, or else before the walls. Lengths are in metres."""

from recall_core.arrays import Mask
from recall_core.geometry.cloud import MIN_AREA, Cloud
from recall_core.geometry.support import TOUCHING, support_among, things_over
from recall_core.geometry.surfaces import WALL_LENGTH, before_walls, surfaces_of
from recall_core.perception.finders.base import DepthFinder
from recall_core.perception.settings import DepthModes


class Tabletop(DepthFinder):
    name = "tabletop"

    def objects(self, cloud: Cloud) -> list[Mask]:
        surfaces = surfaces_of(cloud)
        support = support_among(cloud, surfaces)
        if support is None:
            return cloud.clusters(before_walls(cloud, surfaces), MIN_AREA)
        free = before_walls(
            cloud, [surface for surface in surfaces if surface.length > WALL_LENGTH]
        )
        things = things_over(cloud, support, free)
        # A plane that nothing touches may be a wall, seen at a slant.
        touched = any(base < TOUCHING for _, base in things)
        return [thing for thing, base in things if base < DepthModes.MAX_HIDDEN_BASE or not touched]
