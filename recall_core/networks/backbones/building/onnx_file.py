"""Gives any image network in ONNX the input and the output that `Engine` expects."""

from pathlib import Path

import numpy as np
import onnx
import onnx.compose
from onnx import TensorProto, helper

from recall_core.errors import BackboneError, one_line
from recall_core.extras import require
from recall_core.networks.backbones.record import IMAGENET

TO_CHANNELS_FIRST, TO_CHANNELS_LAST = [0, 3, 1, 2], [0, 2, 3, 1]


def adapted(path: Path) -> tuple[bytes, int, int]:
    """The new file's content, its image size and its number of features."""
    require(["onnxruntime"], BackboneError, "install the `cpu` or the `gpu` extra")
    try:
        # The prefix frees our own names.
        model = onnx.compose.add_prefix(onnx.load(path), "theirs/", rename_functions=False)
        size, channels_last = _add_input(model.graph)
        _add_output(model.graph, len(_output_shape(model, size)), channels_last)
        _, dimension = _output_shape(model, size)
        return model.SerializeToString(), size, dimension
    except Exception as error:  # neither onnx's errors nor ONNX Runtime's share a base class
        raise BackboneError(f"cannot use {path} as a backbone: {one_line(error)}") from error


def _add_input(graph: onnx.GraphProto) -> tuple[int, bool]:
    weights = {tensor.name for tensor in graph.initializer}
    inputs = [value for value in graph.input if value.name not in weights]
    shape = [d.dim_value for value in inputs for d in value.type.tensor_type.shape.dim]  # 0: any
    if len(inputs) != 1 or len(shape) != 4 or shape[0] > 1:
        raise ValueError("it must have one input, of one image or of any number of them")
    channels_last = shape[3] == 3
    height, width = shape[1:3] if channels_last else shape[2:]
    if height != width:
        raise ValueError(f"its images must be square, not {height} by {width}")
    size = height or IMAGENET.size
    order = TO_CHANNELS_LAST if channels_last else [0, 1, 2, 3]
    graph.node.insert(0, helper.make_node("Transpose", ["input"], [inputs[0].name], perm=order))
    graph.input.remove(inputs[0])
    ours = [shape[0] or "batch", 3, size, size]
    graph.input.insert(0, helper.make_tensor_value_info("input", TensorProto.FLOAT, ours))
    return size, channels_last


def _add_output(graph: onnx.GraphProto, rank: int, channels_last: bool) -> None:
    """The first output, averaged over its positions or tokens if it has any."""
    last = graph.output[0].name
    if rank > 2:
        order = [0, 2, 1] if rank == 3 else TO_CHANNELS_FIRST if channels_last else [0, 1, 2, 3]
        graph.node.append(helper.make_node("Transpose", [last], ["maps"], perm=order))
        graph.node.append(helper.make_node("GlobalAveragePool", ["maps"], ["pooled"]))
        last = "pooled"
    graph.node.append(helper.make_node("Flatten", [last], ["features"]))
    del graph.output[:]
    graph.output.append(helper.make_tensor_value_info("features", TensorProto.FLOAT, None))


def _output_shape(model: onnx.ModelProto, size: int) -> tuple[int, ...]:
    import onnxruntime

    session = onnxruntime.InferenceSession(
        model.SerializeToString(), providers=["CPUExecutionProvider"]
    )
    return tuple(session.run(None, {"input": np.zeros((1, 3, size, size), np.float32)})[0].shape)
