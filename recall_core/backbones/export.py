"""Turn the published ResNet50 weights into ONNX, which then runs without torch."""

import logging
import warnings
from typing import Any

import safetensors.torch
import torch
import torchvision

from recall_core.backbones.spec import RESNET50_STAGES, BackboneSpec
from recall_core.backbones.weights import download_weights

THIRD_STAGE_WEIGHT = 0.3  # part of what the backbone's name means


class _TwoStages(torch.nn.Module):
    """The pooled fourth stage, and beside it the pooled third.

    The third stage is much the same for all images, which would make any two look alike. So it is
    weighted down, and taken relative to its mean over ImageNet.
    """

    def __init__(self, resnet: Any) -> None:
        super().__init__()
        *first_three, self.fourth = list(resnet.children())[:-2]
        self.first_three = torch.nn.Sequential(*first_three)
        # The shortcut is linear and widens, so its running mean gives away the mean of its input.
        shortcut, norm = self.fourth[0].downsample
        inverse = torch.linalg.pinv(shortcut.weight.detach().flatten(1).double())
        self.third_mean = torch.nn.Buffer((inverse @ norm.running_mean.double()).float())

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        maps = self.first_three(images)
        third = THIRD_STAGE_WEIGHT * (maps.mean((2, 3)) - self.third_mean)
        return torch.cat([self.fourth(maps).mean((2, 3)), third], dim=1)


def build_network(spec: BackboneSpec) -> torch.nn.Module:
    """ResNet50 up to its global average pooling."""
    network: torch.nn.Module = torchvision.models.resnet50()
    network.load_state_dict(safetensors.torch.load(download_weights(spec)))
    network.fc = torch.nn.Identity()
    return (_TwoStages(network) if spec == RESNET50_STAGES else network).eval()


def to_onnx(network: torch.nn.Module, size: int) -> bytes:
    # The exporter's notes on its own internals are of no use to our users.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            (torch.zeros(2, 3, size, size),),
            input_names=["input"],
            output_names=["features"],
            dynamic_shapes=({0: "batch"},),
            opset_version=18,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    return bytes(program.model_proto.SerializeToString())
