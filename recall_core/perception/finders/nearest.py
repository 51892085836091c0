"""What is held before the camera: the nearest thing of some size, without the arm behind it."""

import numpy as np

from recall_core.arrays import Mask
from recall_core.geometry.cloud import MIN_AREA, Cloud
from recall_core.perception.finders.base import DepthFinder
from recall_core.perception.settings import DepthModes


class Nearest(DepthFinder):
    name = "nearest"

    def objects(self, cloud: Cloud) -> list[Mask]:
        clusters = cloud.clusters(cloud.valid, MIN_AREA)
        if not clusters:
            return []
        fronts = [np.percentile(cloud.depth[cells], 5) for cells in clusters]
        nearest = int(np.argmin(fronts))
        front = clusters[nearest] & (cloud.depth <= fronts[nearest] + DepthModes.HELD_DEPTH)
        return cloud.clusters(front, MIN_AREA)[:1]
