"""torchvision's ResNet50, rewritten in integer layers."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch.nn.utils import fuse_conv_bn_eval
from torchvision.models.resnet import Bottleneck

from recall_core.arrays import Floats, Tensors
from recall_core.backbones.int8.graph import Int8Graph, Maps
from recall_core.backbones.int8.ranges import summary
from recall_core.backbones.int8.rounding import Grid, profile_of
from recall_core.backbones.record import Backbone, Preprocessing


def to_int8(
    resnet: Any, ranges: Tensors, backbone: Backbone, third_stage: tuple[float, Floats] | None
) -> bytes:
    """With the input and output of the fp32 network. `third_stage` is its weight and its mean."""
    writer = _Writer(resnet, ranges)
    graph, maps = writer.graph, writer.stem(backbone.preprocessing)
    for stage in ("layer1", "layer2", "layer3"):
        maps = writer.stage(maps, stage)
    features = writer.pooled_last_stage(maps, "layer4")
    if third_stage:
        weight, mean = third_stage
        third = writer.pooled(graph.dequantize(maps), weight * maps.grid.profile)
        features = graph.node("Concat", features, graph.node("Sub", third, weight * mean), axis=1)
    size = backbone.preprocessing.size
    return graph.finish(features, [3, size, size], backbone.dimension)


class _Writer:
    def __init__(self, resnet: Any, ranges: Tensors) -> None:
        self.graph, self._resnet, self._ranges = Int8Graph(), resnet, ranges

    def stem(self, steps: Preprocessing) -> Maps:
        """Three channels are too few for the fast kernels, so 2 x 2 pixels become one of twelve."""
        mean, deviation = np.array(steps.mean), np.array(steps.deviation)
        grid = Grid.covering(-mean / deviation, (1 - mean) / deviation, np.ones(3))
        packed = self.graph.quantize(self.graph.node("SpaceToDepth", "input", blocksize=2), grid)
        image = Maps(packed, replace(grid, profile=np.ones(12)), np.zeros(12))
        weights, bias = self._folded("conv1", "bn1")
        eight_by_eight = np.pad(weights, ((0, 0), (0, 0), (1, 0), (1, 0)))
        weights = eight_by_eight.reshape(-1, 3, 4, 2, 4, 2).transpose(0, 3, 5, 1, 2, 4)
        grid = self._grid("bn1", self._profile("bn1"))
        name = self.graph.convolve(
            image, weights.reshape(-1, 12, 4, 4), bias, grid, pads=[2, 2, 1, 1]
        )
        maps = Maps(name, grid, self._ranges["maxpool"][2])
        return self.graph.max_pool(maps, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)

    def stage(self, maps: Maps, stage: str) -> Maps:
        blocks = self._blocks(stage)
        return self._through(maps, blocks, self._profile(*blocks))

    def pooled_last_stage(self, maps: Maps, stage: str) -> str:
        """The features are mostly small, so the sum that makes them is not rounded."""
        blocks = self._blocks(stage)
        profile = self._profile(*blocks)
        maps = self._through(maps, blocks[:-1], profile)
        addends = (maps, self._branch(maps, blocks[-1], profile))
        total = self.graph.node("Add", *map(self.graph.dequantize, addends))
        return self.pooled(self.graph.node("Relu", total), profile)

    def pooled(self, floats: str, factors: Floats) -> str:
        means = self.graph.node("ReduceMean", floats, np.array([2, 3]), keepdims=0)
        return self.graph.node("Mul", means, factors.astype(np.float32))

    def _through(self, maps: Maps, blocks: list[str], profile: Floats) -> Maps:
        for block in blocks:
            branch = self._branch(maps, block, profile)
            if self._resnet.get_submodule(block).downsample:
                maps = self._layer(maps, f"{block}.downsample.0", f"{block}.downsample.1", profile)
            grid = self._grid(block, profile)
            maps = Maps(self.graph.add(maps, branch, grid), grid, self._ranges[block][2])
        return maps

    def _branch(self, maps: Maps, block: str, profile: Floats) -> Maps:
        for number in (1, 2):
            norm = f"{block}.bn{number}"
            maps = self._layer(maps, f"{block}.conv{number}", norm, self._profile(norm))
        return self._layer(maps, f"{block}.conv3", f"{block}.bn3", profile)

    def _layer(self, maps: Maps, convolution: str, norm: str, profile: Floats) -> Maps:
        module, grid = self._resnet.get_submodule(convolution), self._grid(norm, profile)
        weights, bias = self._folded(convolution, norm)
        name = self.graph.convolve(
            maps, weights, bias, grid, strides=module.stride, pads=2 * module.padding
        )
        return Maps(name, grid, self._ranges[norm][2])

    def _folded(self, *convolution_and_norm: str) -> tuple[Floats, Floats]:
        fused: Any = fuse_conv_bn_eval(*map(self._resnet.get_submodule, convolution_and_norm))
        return fused.weight.detach().numpy(), fused.bias.detach().numpy()

    def _blocks(self, stage: str) -> list[str]:
        return [f"{stage}.{number}" for number in range(len(self._resnet.get_submodule(stage)))]

    def _profile(self, *names: str) -> Floats:
        return profile_of(np.max([self._ranges[name][1] for name in names], axis=0))

    def _grid(self, name: str, profile: Floats) -> Grid:
        low, high, _ = self._ranges[name]
        return Grid.covering(low, high, profile)


def measure_ranges(resnet: Any, inputs: Iterable[Floats]) -> Tensors:
    """For each normalisation, pooling and block, by name: the rows low, high and mean.

    Where a ReLU follows at once, they describe its output.
    """
    seen: dict[str, list[Floats]] = defaultdict(list)

    def recorder(name: str) -> Callable[..., None]:
        def record(_: Any, __: Any, output: torch.Tensor) -> None:
            maps = output[0].flatten(1)
            maps = maps.relu() if name.endswith(("bn1", "bn2")) else maps
            seen[name].append(torch.stack([maps.amin(1), maps.amax(1), maps.mean(1)]).numpy())

        return record

    hooks = [
        module.register_forward_hook(recorder(name))
        for name, module in resnet.named_modules()
        if isinstance(module, torch.nn.BatchNorm2d | torch.nn.MaxPool2d | Bottleneck)
    ]
    with torch.inference_mode():
        for planes in inputs:
            resnet(torch.from_numpy(planes)[None])
    for hook in hooks:
        hook.remove()
    return {name: summary(np.stack(rows, axis=1)) for name, rows in seen.items()}
