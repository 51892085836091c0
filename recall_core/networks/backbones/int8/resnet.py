"""ResNet50 in integer layers."""

from dataclasses import replace

import numpy as np

from recall_core.arrays import Floats, Tensors
from recall_core.networks.backbones.building.resnet_graph import STEM_POOLING, ResNet, pooled
from recall_core.networks.backbones.int8.graph import Int8Graph, Maps
from recall_core.networks.backbones.int8.rounding import Grid, profile_of
from recall_core.networks.backbones.record import Backbone, Preprocessing


def to_int8(
    resnet: ResNet, ranges: Tensors, backbone: Backbone, third_stage_weight: float
) -> bytes:
    """With the input and output of the fp32 network."""
    writer = _Writer(resnet, ranges)
    graph, maps = writer.graph, writer.stem(backbone.preprocessing)
    for stage in ("layer1", "layer2", "layer3"):
        maps = writer.stage(maps, stage)
    features = writer.pooled_last_stage(maps, "layer4")
    if third_stage_weight:
        third = writer.pooled(graph.dequantize(maps), third_stage_weight * maps.grid.profile)
        third = graph.node("Sub", third, third_stage_weight * resnet.third_stage_mean())
        features = graph.node("Concat", features, third, axis=1)
    size = backbone.preprocessing.size
    return graph.finish(features, [3, size, size], backbone.dimension)


class _Writer:
    def __init__(self, resnet: ResNet, ranges: Tensors) -> None:
        self.graph, self._resnet, self._ranges = Int8Graph(), resnet, ranges

    def stem(self, steps: Preprocessing) -> Maps:
        """Three channels are too few for the fast kernels, so 2 x 2 pixels become one of twelve."""
        mean, deviation = np.array(steps.mean), np.array(steps.deviation)
        grid = Grid.covering(-mean / deviation, (1 - mean) / deviation, np.ones(3))
        packed = self.graph.quantize(self.graph.node("SpaceToDepth", "input", blocksize=2), grid)
        image = Maps(packed, replace(grid, profile=np.ones(12)), np.zeros(12))
        weights, bias, _ = self._resnet.folded("bn1")
        eight_by_eight = np.pad(weights, ((0, 0), (0, 0), (1, 0), (1, 0)))
        weights = eight_by_eight.reshape(-1, 3, 4, 2, 4, 2).transpose(0, 3, 5, 1, 2, 4)
        grid = self._grid("bn1", self._profile("bn1"))
        name = self.graph.convolve(
            image, weights.reshape(-1, 12, 4, 4), bias, grid, pads=[2, 2, 1, 1]
        )
        maps = Maps(name, grid, self._ranges["maxpool"][2])
        return self.graph.max_pool(maps, **STEM_POOLING)

    def stage(self, maps: Maps, stage: str) -> Maps:
        blocks = self._resnet.blocks(stage)
        return self._through(maps, blocks, self._profile(*blocks))

    def pooled_last_stage(self, maps: Maps, stage: str) -> str:
        """The features are mostly small, so the sum that makes them is not rounded."""
        blocks = self._resnet.blocks(stage)
        profile = self._profile(*blocks)
        maps = self._through(maps, blocks[:-1], profile)
        addends = (maps, self._branch(maps, blocks[-1], profile))
        total = self.graph.node("Add", *map(self.graph.dequantize, addends))
        return self.pooled(self.graph.node("Relu", total), profile)

    def pooled(self, floats: str, factors: Floats) -> str:
        return self.graph.node("Mul", pooled(self.graph, floats), factors.astype(np.float32))

    def _through(self, maps: Maps, blocks: list[str], profile: Floats) -> Maps:
        for block in blocks:
            branch = self._branch(maps, block, profile)
            if shortcut := self._resnet.shortcut(block):
                maps = self._layer(maps, shortcut, profile)
            grid = self._grid(block, profile)
            maps = Maps(self.graph.add(maps, branch, grid), grid, self._ranges[block][2])
        return maps

    def _branch(self, maps: Maps, block: str, profile: Floats) -> Maps:
        for layer in (f"{block}.bn1", f"{block}.bn2"):
            maps = self._layer(maps, layer, self._profile(layer))
        return self._layer(maps, f"{block}.bn3", profile)

    def _layer(self, maps: Maps, layer: str, profile: Floats) -> Maps:
        (weights, bias, attributes), grid = self._resnet.folded(layer), self._grid(layer, profile)
        name = self.graph.convolve(maps, weights, bias, grid, **attributes)
        return Maps(name, grid, self._ranges[layer][2])

    def _profile(self, *names: str) -> Floats:
        return profile_of(np.max([self._ranges[name][1] for name in names], axis=0))

    def _grid(self, name: str, profile: Floats) -> Grid:
        low, high, _ = self._ranges[name]
        return Grid.covering(low, high, profile)
