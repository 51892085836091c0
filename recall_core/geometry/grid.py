"""The cells in which a depth image is read, and the ray through each."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recall_core.arrays import Floats
from recall_core.geometry.camera import Intrinsics

PROBES = 16  # to each side of the image's middle


@dataclass(frozen=True)
class Grid:
    """Laid over the image with its nearer side down, so that a camera that is mounted upside
    down or on its side gets the same cells, in the same order.
    """

    shape: tuple[int, ...]  # of the image
    step: int  # pixels
    turns: int

    @classmethod
    def over(cls, depth: Floats, cells_along: int) -> "Grid":
        halves = [np.arange(PROBES) * side // (2 * PROBES) for side in depth.shape]
        probes = depth[np.ix_(*(np.concatenate([half, -1 - half[::-1]]) for half in halves))]
        nearness = np.divide(1, probes, np.zeros(probes.shape), where=probes > 0)
        turns = int(np.argmax([np.rot90(nearness, k)[PROBES:].sum() for k in range(4)]))
        return cls(depth.shape, max(1, round(max(depth.shape) / cells_along)), turns)

    def turned(self, image: NDArray[Any]) -> NDArray[Any]:
        return np.rot90(image, self.turns)

    def turned_back(self, image: NDArray[Any]) -> NDArray[Any]:
        return np.ascontiguousarray(np.rot90(image, -self.turns))

    def sampled(self, image: NDArray[Any]) -> NDArray[Any]:
        """Each cell's first pixel."""
        return self.turned(image)[:: self.step, :: self.step]

    def full_size(self, cells: NDArray[Any]) -> NDArray[Any]:
        height, width = self.shape[::-1] if self.turns % 2 else self.shape
        pixels = cells.repeat(self.step, axis=0).repeat(self.step, axis=1)
        return self.turned_back(pixels[:height, :width])


@lru_cache(maxsize=16)
def rays_of(grid: Grid, camera: Intrinsics, centred: bool) -> Floats:
    """Through each cell's middle, or its first pixel. They have z = 1, or are zeros where the
    lens has no ray. Their x and y are turned with the grid.
    """
    y, x = (
        grid.sampled(np.broadcast_to(i, grid.shape)) for i in np.indices(grid.shape, sparse=True)
    )
    inwards = centred * (grid.step - 1) / 2 * (1 + 1j) * 1j**grid.turns
    rays = camera.points(x + inwards.real, y + inwards.imag, np.ones(x.shape))
    sideways = (rays[..., 0] + 1j * rays[..., 1]) / 1j**grid.turns
    rays[..., 0], rays[..., 1] = sideways.real, sideways.imag
    rays[np.isnan(sideways)] = 0
    rays = rays.astype(np.float32)
    rays.flags.writeable = False
    return rays
