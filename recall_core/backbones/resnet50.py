"""ResNet50 as a backbone."""

from typing import Any

import safetensors.torch
import torch
import torchvision

from recall_core.backbones.building.weights import download_weights
from recall_core.backbones.record import RESNET50

THIRD_STAGE_WEIGHT = 0.3  # part of what the backbone's name means


def load_resnet() -> torch.nn.Module:
    """Up to its global average pooling."""
    network: torch.nn.Module = torchvision.models.resnet50()
    network.load_state_dict(safetensors.torch.load(download_weights(RESNET50)))
    network.fc = torch.nn.Identity()
    return network.eval()


def third_stage_mean(resnet: Any) -> torch.Tensor:
    """Over ImageNet. The next shortcut is linear and widens, so its running mean gives it away."""
    shortcut, norm = resnet.layer4[0].downsample
    inverse = torch.linalg.pinv(shortcut.weight.detach().flatten(1).double())
    mean: torch.Tensor = inverse @ norm.running_mean.double()
    return mean.float()


class TwoStages(torch.nn.Module):
    """The pooled fourth stage, and beside it the pooled third.

    The third stage is much the same for all images, which would make any two look alike. So it is
    weighted down, and taken relative to its mean.
    """

    def __init__(self, resnet: Any) -> None:
        super().__init__()
        *first_three, self.fourth = list(resnet.children())[:-2]
        self.first_three = torch.nn.Sequential(*first_three)
        self.third_mean = torch.nn.Buffer(third_stage_mean(resnet))

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        maps = self.first_three(images)
        third = THIRD_STAGE_WEIGHT * (maps.mean((2, 3)) - self.third_mean)
        return torch.cat([self.fourth(maps).mean((2, 3)), third], dim=1)
