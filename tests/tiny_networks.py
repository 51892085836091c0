"""Backbones that cost nothing and need no weights."""

import onnx
import onnx.parser

from recall_core.networks.backbones.folder import copy_backbone
from recall_core.networks.backbones.importing import import_backbone


def onnx_file(path, graph):
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> g {graph}'), path)
    return str(path)


def squares_file(path, size=32):
    """It gives the mean colours of 4 x 4 squares."""
    side = size // 4
    graph = f"""(float[N, 3, {size}, {size}] pixels) => (float[N, 48] colours) {{
        means = AveragePool<kernel_shape=[{side}, {side}], strides=[{side}, {side}]>(pixels)
        colours = Flatten(means)
    }}"""
    return onnx_file(path, graph)


def exported_squares(folder, size=32):
    copy_backbone(import_backbone(squares_file(folder.with_suffix(".onnx"), size)), folder)
    return folder
