"""ResNet50 as an ONNX graph of standard operators, from weights under torchvision's names."""

from typing import NamedTuple

import numpy as np

from recall_core.arrays import Floats, Tensors
from recall_core.networks.backbones.building.graph import Graph

EPSILON = 1e-5
STEM_POOLING = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4}


class Convolution(NamedTuple):
    weights: Floats
    bias: Floats
    attributes: dict[str, list[int]]


class ResNet:
    """A layer is a convolution with its batch normalisation, and goes by the latter's name."""

    def __init__(self, weights: Tensors) -> None:
        self._weights = weights

    def blocks(self, stage: str) -> list[str]:
        count = sum(n.startswith(stage) and n.endswith("conv1.weight") for n in self._weights)
        return [f"{stage}.{number}" for number in range(count)]

    def shortcut(self, block: str) -> str | None:
        """The layer on the way round a block. Only a stage's first block has one."""
        return f"{block}.downsample.1" if block.endswith(".0") else None

    def folded(self, layer: str) -> Convolution:
        name = layer.replace("bn", "conv").replace("downsample.1", "downsample.0")
        kernels = self._weights[f"{name}.weight"]
        gain, shift, mean, variance = (
            self._weights[f"{layer}.{part}"]
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        scale = 1 / np.sqrt(variance + EPSILON)
        opens_stage = layer.endswith((".0.bn2", "downsample.1")) and not layer.startswith("layer1")
        stride = 2 if opens_stage or layer == "bn1" else 1
        return Convolution(
            kernels * (gain * scale)[:, None, None, None],
            shift - mean * scale * gain,
            {"strides": [stride] * 2, "pads": [kernels.shape[-1] // 2] * 4},
        )

    def third_stage_mean(self) -> Floats:
        """Over ImageNet. The next shortcut is linear and widens, so its running mean tells it."""
        kernels = self._weights["layer4.0.downsample.0.weight"][:, :, 0, 0].astype(np.float64)
        after = self._weights["layer4.0.downsample.1.running_mean"]
        return np.linalg.solve(kernels.T @ kernels, kernels.T @ after).astype(np.float32)


class ResNetWriter:
    def __init__(self, resnet: ResNet) -> None:
        self.graph, self._resnet = Graph(), resnet
        self.taps: dict[str, str] = {}  # what each layer and block gives, for calibration

    def write(self, size: int, dimension: int, third_stage_weight: float = 0) -> bytes:
        node = self.graph.node
        maps = self.taps["maxpool"] = node("MaxPool", self._active("input", "bn1"), **STEM_POOLING)
        for stage in ("layer1", "layer2", "layer3"):
            maps = self._stage(maps, stage)
        features = pooled(self.graph, self._stage(maps, "layer4"))
        if third_stage_weight:
            third = node("Sub", pooled(self.graph, maps), self._resnet.third_stage_mean())
            third = node("Mul", third, np.float32(third_stage_weight))
            features = node("Concat", features, third, axis=1)
        return self.graph.finish(features, [3, size, size], dimension)

    def _stage(self, maps: str, stage: str) -> str:
        node = self.graph.node
        for block in self._resnet.blocks(stage):
            branch = self._active(self._active(maps, f"{block}.bn1"), f"{block}.bn2")
            branch = self._layer(branch, f"{block}.bn3")
            if shortcut := self._resnet.shortcut(block):
                maps = self._layer(maps, shortcut)
            maps = self.taps[block] = node("Relu", node("Add", branch, maps))
        return maps

    def _active(self, maps: str, layer: str) -> str:
        self.taps[layer] = self.graph.node("Relu", self._layer(maps, layer))
        return self.taps[layer]

    def _layer(self, maps: str, layer: str) -> str:
        weights, bias, attributes = self._resnet.folded(layer)
        self.taps[layer] = self.graph.node("Conv", maps, weights, bias, **attributes)
        return self.taps[layer]


def pooled(graph: Graph, maps: str) -> str:
    return graph.node("ReduceMean", maps, np.array([2, 3]), keepdims=0)
