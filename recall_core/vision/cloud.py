"""A coarse point cloud from a depth image: its planes and its clusters."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from recall_core.arrays import Floats, Indices, Mask, unit
from recall_core.vision.geometry import Intrinsics

GRID_WIDTH = 160
PLANE_TRIALS = 200
PLANE_SAMPLE = 1500
MIN_PLANE_CELLS = 50
MIN_ALIGNMENT = 0.8  # cosine between a cell's direction and its plane's
MIN_GAP = 0.012  # metres between two objects that can be told apart


@dataclass(frozen=True)
class Plane:
    normal: Floats  # of length 1, towards the camera's side
    offset: float

    def heights(self, points: Floats) -> Floats:
        return points @ self.normal + self.offset

    def flattened(self, points: Floats) -> Floats:
        """Two coordinates within the plane, in metres."""
        axes = np.linalg.svd(self.normal[None])[2][1:]
        return np.asarray(points @ axes.T, np.float32)


class Cloud:
    """One point per grid cell. `valid` cells have a reading within the depth range."""

    def __init__(self, depth: Floats, camera: Intrinsics, near: float, far: float) -> None:
        height, width = depth.shape
        step = max(1, round(width / GRID_WIDTH))
        # The nearest reading of each cell, which also closes the holes of sparse depth.
        readings = np.where(depth > 0, depth, np.float32(np.inf))
        kernel = np.ones((step, step), np.uint8)
        nearest = cv2.erode(readings, kernel, anchor=(0, 0))[::step, ::step]
        self.valid: Mask = (nearest >= near) & (nearest <= far)
        self.depth: Floats = np.where(self.valid, nearest, np.float32(0))
        y, x = np.mgrid[0:height:step, 0:width:step] + step / 2
        self.points = camera.points(x, y, self.depth).astype(np.float32)
        self._step, self._shape = step, depth.shape
        self._cell_angle = step / camera.fx

    def full_size(self, cells: Mask) -> Mask:
        pixels = cells.repeat(self._step, axis=0).repeat(self._step, axis=1)
        return pixels[: self._shape[0], : self._shape[1]]

    @cached_property
    def normals(self) -> Floats:
        """Each cell's surface direction, up to its sign."""
        down = np.roll(self.points, -2, axis=0) - np.roll(self.points, 2, axis=0)
        across = np.roll(self.points, -2, axis=1) - np.roll(self.points, 2, axis=1)
        return unit(np.cross(down, across))

    def largest_plane(self, cells: Mask) -> tuple[Plane, Mask] | None:
        """RANSAC, seeded so that one frame always gives one result."""
        points, normals = self.points[cells], self.normals[cells]
        if len(points) < MIN_PLANE_CELLS:
            return None
        random = np.random.default_rng(0)
        # Half the trials span three far points, which is exact; half take one cell's own
        # direction, which finds small planes.
        a, b, c = random.integers(len(points), size=(3, PLANE_TRIALS))
        spanned = unit(np.cross(points[b] - points[a], points[c] - points[a]))
        trials = np.where((np.arange(PLANE_TRIALS) % 2 == 0)[:, None], spanned, normals[a])
        sample = random.integers(len(points), size=PLANE_SAMPLE)
        distances = np.abs(points[sample] @ trials.T - (points[a] * trials).sum(axis=1))
        # Without the directions, a slice through many upright things would pass for a plane.
        facing = np.abs(normals[sample] @ trials.T) > MIN_ALIGNMENT
        fits = facing & (distances < noise(points[sample, 2:]))
        members = points[sample[fits[:, fits.sum(axis=0).argmax()]]]
        if len(members) < 3:
            return None
        centre = members.mean(axis=0)
        normal = np.linalg.svd(members - centre, full_matrices=False)[2][-1]
        normal = -normal if normal @ centre > 0 else normal
        plane = Plane(normal, float(-normal @ centre))
        close = np.abs(plane.heights(self.points)) < noise(self.depth)
        return plane, cells & close & (np.abs(self.normals @ normal) > MIN_ALIGNMENT)

    def clusters(self, cells: Mask, min_area: float) -> list[Mask]:
        """Groups of cells whose points touch in space, the largest first."""
        points = self.points[cells]
        if not len(points):
            return []
        gap = max(MIN_GAP, 2.2 * self._cell_angle * float(np.median(points[:, 2])))
        groups = np.full(cells.shape, -1)
        groups[cells] = _connected(points, gap)
        areas = np.bincount(groups[cells], np.square(points[:, 2] * self._cell_angle))
        return [groups == group for group in np.argsort(-areas) if areas[group] >= min_area]


def noise(depth: Floats) -> Floats:
    """How far a reading of a flat surface may stray, in metres. It grows with distance."""
    return 0.004 + 0.003 * depth * depth


def _connected(points: Floats, gap: float) -> Indices:
    # One point per small cube, or a near surface would have thousands of neighbours each.
    cubes = np.floor(points / (gap / 3)).astype(np.int64) @ np.array([1 << 40, 1 << 20, 1])
    _, first, cube_of = np.unique(cubes, return_index=True, return_inverse=True)
    pairs = cKDTree(points[first]).query_pairs(gap, output_type="ndarray")
    graph = coo_matrix((np.ones(len(pairs), bool), pairs.T), shape=(len(first), len(first)))
    groups: Indices = connected_components(graph, directed=False)[1][cube_of]
    return groups
