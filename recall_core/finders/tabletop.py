"""What stands on the supporting plane, or else before the walls. Lengths are in metres."""

import cv2
import numpy as np

from recall_core.arrays import Mask
from recall_core.finders.base import MIN_AREA, DepthFinder
from recall_core.vision.cloud import Cloud
from recall_core.vision.surfaces import (
    WALL_LENGTH,
    before_walls,
    clear_of,
    support_among,
    surfaces_of,
)

MAX_HEIGHT = 0.6  # above the table
MAX_HIDDEN_BASE = 0.2  # of an object that stands behind another
OUTLINE_SLACK = 0.03


class Tabletop(DepthFinder):
    name = "tabletop"

    def objects(self, cloud: Cloud) -> list[Mask]:
        surfaces = surfaces_of(cloud)
        support = support_among(surfaces)
        if support is None:
            return cloud.clusters(before_walls(cloud, surfaces), MIN_AREA)
        free = before_walls(
            cloud, [surface for surface in surfaces if surface.length > WALL_LENGTH]
        )
        heights = support.plane.heights(cloud.points)
        ground = support.plane.flattened(cloud.points)

        def stands_on_it(cluster: Mask) -> bool:
            x, y = np.median(ground[cluster], axis=0).tolist()
            # Objects hide the table behind them, so its outline may fall a little short.
            over_table = cv2.pointPolygonTest(support.outline, (x, y), True) > -OUTLINE_SLACK
            return bool(over_table and heights[cluster].min() < MAX_HIDDEN_BASE)

        free = free & clear_of(cloud, support.plane) & (heights < MAX_HEIGHT)
        return list(filter(stands_on_it, cloud.clusters(free, MIN_AREA)))
