"""An ONNX graph, written one layer at a time."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper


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

    def finish(self, features: str, item: list[int], dimension: int, opset: int = 18) -> bytes:
        """`item` is the shape of one input of a batch."""
        graph = helper.make_graph(
            [*self._nodes, helper.make_node("Flatten", [features], ["features"])],
            "backbone",
            [helper.make_tensor_value_info("input", TensorProto.FLOAT, ["batch", *item])],
            [helper.make_tensor_value_info("features", TensorProto.FLOAT, ["batch", dimension])],
            self._constants,
        )
        opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        return bytes(model.SerializeToString())

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
