"""Backbones that cost nothing and need no weights."""

import onnx
import onnx.parser

from recall_core.networks.backbones.folder import copy_backbone
from recall_core.networks.backbones.importing import import_backbone


def onnx_file(path, graph):
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> g {graph}'), path)
    return str(path)


def squares_file(path, size=32, squares=4):
    """It gives the mean colours of so many squares each way."""
    side, width = size // squares, 3 * squares**2
    graph = f"""(float[N, 3, {size}, {size}] pixels) => (float[N, {width}] colours) {{
        means = AveragePool<kernel_shape=[{side}, {side}], strides=[{side}, {side}]>(pixels)
        colours = Flatten(means)
    }}"""
    return onnx_file(path, graph)


def exported_squares(folder, size=32, squares=4):
    file = squares_file(folder.with_suffix(".onnx"), size, squares)
    copy_backbone(import_backbone(file), folder)
    return folder
