"""The integer layers of an ONNX graph."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from recall_core.arrays import Floats
from recall_core.networks.backbones.building.graph import Graph
from recall_core.networks.backbones.int8.rounding import Grid, round_weights

LARGEST_BIAS = 2**30  # leaves room in 32 bits for the sum of products


@dataclass(frozen=True)
class Maps:
    """A tensor of bytes in the graph."""

    name: str
    grid: Grid
    mean: Floats  # by channel, over the calibration photos


class Int8Graph(Graph):
    def quantize(self, floats: str, grid: Grid) -> str:
        return self.node("QuantizeLinear", floats, *_scale(grid))

    def dequantize(self, maps: Maps) -> str:
        """The result still lacks the grid's profile."""
        return self.node("DequantizeLinear", maps.name, *_scale(maps.grid))

    def convolve(
        self, maps: Maps, weights: Floats, bias: Floats, grid: Grid, **attributes: Any
    ) -> str:
        """A grid that starts at zero is a ReLU too."""
        per_byte = weights * maps.grid.steps[:, None, None]
        integers, steps = round_weights(per_byte, np.abs(bias) / LARGEST_BIAS)
        # What rounding the weights adds to the average photo is taken off the bias.
        errors = integers * steps[:, None, None, None] - per_byte
        bias = bias - errors.sum(axis=(2, 3)) @ (maps.mean / maps.grid.steps)
        return self.node(
            "QLinearConv",
            maps.name,
            *_scale(maps.grid),
            integers,
            (steps / maps.grid.step / grid.profile).astype(np.float32),
            np.zeros(len(steps), np.int8),
            *_scale(grid),
            np.rint(bias / steps).astype(np.int32),
            **attributes,
        )

    def add(self, first: Maps, second: Maps, grid: Grid) -> str:
        """All three grids must have one profile."""
        inputs = [first.name, *_scale(first.grid), second.name, *_scale(second.grid), *_scale(grid)]
        return self.node("QLinearAdd", *inputs, domain="com.microsoft")

    def max_pool(self, maps: Maps, **attributes: Any) -> Maps:
        return replace(maps, name=self.node("MaxPool", maps.name, **attributes))


def _scale(grid: Grid) -> tuple[np.float32, np.uint8]:
    return np.float32(grid.step), np.uint8(grid.zero)
