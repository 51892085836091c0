"""An ONNX graph of integer layers, written one layer at a time."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from recall_core.arrays import Floats
from recall_core.backbones.int8.rounding import Grid, round_weights

LARGEST_BIAS = 2**30  # leaves room in 32 bits for the sum of products


@dataclass(frozen=True)
class Maps:
    """A tensor of bytes in the graph."""

    name: str
    grid: Grid
    mean: Floats  # by channel, over the calibration photos


class Graph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def node(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """An input is the name of a tensor, or a constant. Returns the name of the output."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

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

    def finish(self, features: str, size: int, dimension: int) -> bytes:
        graph = helper.make_graph(
            [*self._nodes, helper.make_node("Flatten", [features], ["features"])],
            "int8",
            [helper.make_tensor_value_info("input", TensorProto.FLOAT, ["batch", 3, size, size])],
            [helper.make_tensor_value_info("features", TensorProto.FLOAT, ["batch", dimension])],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        return bytes(model.SerializeToString())

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def _scale(grid: Grid) -> tuple[np.float32, np.uint8]:
    return np.float32(grid.step), np.uint8(grid.zero)
