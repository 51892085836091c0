"""ResNet50 as a backbone: its last stage alone, or with the third."""

from dataclasses import replace
from pathlib import Path

from recall_core.networks.backbones.building.weights import load_weights
from recall_core.networks.backbones.record import Backbone, Familiarity, Origin, Traits

# The third stage is much the same for all images, which would make any two look alike. So it is
# taken relative to its mean, and weighted down. This is part of what the backbone's name means.
THIRD_STAGE_WEIGHT = 0.3
STRICT = 0.72  # from `strict_cosine` in benchmarks/rooms.py
RANGES = Path(__file__).with_name("int8") / "resnet50-ranges.safetensors"


def _third_stage_weight(backbone: Backbone) -> float:
    return THIRD_STAGE_WEIGHT if backbone.layers[1:] else 0


def _fp32(backbone: Backbone) -> bytes:
    from recall_core.networks.backbones.building.resnet_graph import ResNet, ResNetWriter

    writer, size = ResNetWriter(ResNet(load_weights(backbone))), backbone.preprocessing.size
    return writer.write(size, backbone.dimension, _third_stage_weight(backbone))


def _int8(backbone: Backbone) -> bytes:
    from recall_core.networks.backbones.building.resnet_graph import ResNet
    from recall_core.networks.backbones.int8.ranges import load_ranges
    from recall_core.networks.backbones.int8.resnet import to_int8

    resnet = ResNet(load_weights(backbone))
    return to_int8(resnet, load_ranges(RANGES), backbone, _third_stage_weight(backbone))


_ORIGIN = Origin(
    repository="timm/resnet50.a1_in1k",
    revision="767268603ca0cb0bfe326fa87277f19c419566ef",
    fp32=_fp32,
    int8=_int8,
    int8_ranges=RANGES,
)
RESNET50 = Backbone(
    name="resnet50",
    weights_sha256="773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
    layers=("layer4",),
    dimension=2048,
    traits=Traits(Familiarity(strict=STRICT)),
    origin=_ORIGIN,
)
RESNET50_STAGES = replace(
    RESNET50,
    name="resnet50-s34",
    layers=("layer4", "layer3, centred, times 0.3"),
    dimension=3072,
    # The third stage tells categories apart, but makes all things before one background look alike.
    traits=Traits(Familiarity(0.57, leading=2048, strict=STRICT)),
)
