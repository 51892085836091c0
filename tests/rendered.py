"""Depth images of blocks in a room, for any rays. The world has z up, and the table's top at 0."""

import numpy as np
from scipy.spatial.transform import Rotation

TABLE = (-0.5, 0.2, -0.03), (0.5, 0.9, 0.0)
FLOOR = (-9, -9, -0.8), (9, 9, -0.7)
WALL = (-9, 0.9, -9), (9, 1.0, 9)


def block(x, y, width=0.08, height=0.12, base=0.0):
    return (x - width / 2, y - width / 2, base), (x + width / 2, y + width / 2, base + height)


def looking(pitch, roll=0, yaw=0):
    """From the camera's optical frame to the world's; it looks along y, `pitch` degrees down."""
    return Rotation.from_euler("ZXZ", [yaw, -90 - pitch, roll], degrees=True)


def depth_of(blocks, rays, turn, height=0.35):
    """And which block each pixel shows, or -1. The rays have z = 1."""
    heading = turn.apply(rays.reshape(-1, 3)) + 1e-12
    depth, shown = np.full(len(heading), np.inf), np.full(len(heading), -1)
    for number, corners in enumerate(blocks):
        planes = (np.array(corners) - (0, 0, height))[:, None] / heading
        enters, leaves = planes.min(axis=0).max(axis=1), planes.max(axis=0).min(axis=1)
        hit = (enters > 0) & (enters < leaves) & (enters < depth)
        depth[hit], shown[hit] = enters[hit], number
    depth = np.where(shown < 0, 0, depth).astype(np.float32)
    return depth.reshape(rays.shape[:2]), shown.reshape(rays.shape[:2])
