"""ResNet50 as a backbone: its last stage alone, or with the third."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from recall_core.backbones.building.weights import load_weights
from recall_core.backbones.record import Backbone, Familiarity, Origin, Traits

THIRD_STAGE_WEIGHT = 0.3  # part of what the backbone's name means
RANGES = Path(__file__).with_name("int8") / "resnet50-ranges.safetensors"


def last_stage(backbone: Backbone) -> Any:
    """Up to its global average pooling."""
    import torch
    import torchvision

    network = torchvision.models.resnet50()
    network.load_state_dict(load_weights(backbone))
    network.fc = torch.nn.Identity()
    return network.eval()


def two_stages(backbone: Backbone) -> Any:
    """The third stage is much the same for all images, which would make any two look alike. So it
    is weighted down, and taken relative to its mean.
    """
    import torch

    class TwoStages(torch.nn.Module):
        def __init__(self, resnet: Any) -> None:
            super().__init__()
            *first_three, self.fourth = list(resnet.children())[:-2]
            self.first_three = torch.nn.Sequential(*first_three)
            self.third_mean = torch.nn.Buffer(_third_stage_mean(resnet))

        def forward(self, images: torch.Tensor) -> torch.Tensor:
            maps = self.first_three(images)
            third = THIRD_STAGE_WEIGHT * (maps.mean((2, 3)) - self.third_mean)
            return torch.cat([self.fourth(maps).mean((2, 3)), third], dim=1)

    return TwoStages(last_stage(backbone)).eval()


def _third_stage_mean(resnet: Any) -> Any:
    """Over ImageNet. The next shortcut is linear and widens, so its running mean gives it away."""
    shortcut, norm = resnet.layer4[0].downsample
    inverse = shortcut.weight.detach().flatten(1).double().pinverse()
    return (inverse @ norm.running_mean.double()).float()


def _int8(backbone: Backbone) -> bytes:
    from recall_core.backbones.int8.ranges import load_ranges
    from recall_core.backbones.int8.resnet import to_int8

    resnet = last_stage(backbone)
    third = THIRD_STAGE_WEIGHT, _third_stage_mean(resnet).numpy()
    return to_int8(resnet, load_ranges(RANGES), backbone, third if backbone.layers[1:] else None)


_ORIGIN = Origin(
    repository="timm/resnet50.a1_in1k",
    revision="767268603ca0cb0bfe326fa87277f19c419566ef",
    module=last_stage,
    needs=("torchvision",),
    int8=_int8,
    int8_ranges=RANGES,
)
RESNET50 = Backbone(
    name="resnet50",
    weights_sha256="773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
    layers=("layer4",),
    dimension=2048,
    origin=_ORIGIN,
)
RESNET50_STAGES = replace(
    RESNET50,
    name="resnet50-s34",
    layers=("layer4", "layer3, centred, times 0.3"),
    dimension=3072,
    # The third stage tells categories apart, but makes all things before one background look alike.
    traits=Traits(Familiarity(0.57, leading=2048)),
    origin=replace(_ORIGIN, module=two_stages),
)
