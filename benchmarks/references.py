"""The built-in backbones in torchvision and transformers, to check and time ours against."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from recall_core.arrays import Floats, Tensors
from recall_core.networks.backbones.building.tower import load_tower
from recall_core.networks.backbones.building.weights import download, load_weights
from recall_core.networks.backbones.record import Backbone
from recall_core.networks.backbones.siglip2 import TOWER

Network = Callable[[Floats], Floats]
Forward = Callable[[Tensor], Any]


def reference(backbone: Backbone) -> Network:
    """From a batch of preprocessed images to its features."""
    forward = torch.inference_mode()(REFERENCES[backbone.name](backbone))
    return lambda batch: forward(torch.from_numpy(batch)).numpy()


def _resnet(backbone: Backbone) -> Any:
    import torchvision

    network = torchvision.models.resnet50()
    network.load_state_dict(_for_torch(load_weights(backbone)))
    network.fc = torch.nn.Identity()
    return network.eval()


def _two_stages(backbone: Backbone) -> Forward:
    resnet = _resnet(backbone)
    first_three = torch.nn.Sequential(*list(resnet.children())[:-3])
    shortcut, norm = resnet.layer4[0].downsample
    inverse = shortcut.weight.detach().flatten(1).double().pinverse()
    third_mean = (inverse @ norm.running_mean.double()).float()

    def forward(images: Tensor) -> Tensor:
        maps = first_three(images)
        third = 0.3 * (maps.mean((2, 3)) - third_mean)
        return torch.cat([resnet.layer4(maps).mean((2, 3)), third], dim=1)

    return forward


def _dinov2(backbone: Backbone) -> Forward:
    from transformers import Dinov2Config, Dinov2Model

    config = Dinov2Config.from_json_file(download(backbone, "config.json"))
    model = _loaded(Dinov2Model, config, _for_torch(load_weights(backbone)))

    def forward(images: Tensor) -> Tensor:
        tokens = model(images).last_hidden_state
        return torch.cat([normalize(tokens[:, 0]), normalize(tokens[:, 1:].mean(dim=1))], dim=1)

    return forward


def _siglip(_: Backbone) -> Forward:
    from transformers import SiglipVisionConfig, SiglipVisionModel

    weights = _for_torch(load_tower(TOWER), TOWER.prefix)
    model = _loaded(SiglipVisionModel, SiglipVisionConfig(), weights)
    return lambda images: model(images).pooler_output


def _loaded(kind: Any, config: Any, weights: dict[str, Tensor]) -> Any:
    from transformers import logging

    logging.disable_progress_bar()
    return kind.from_pretrained(None, config=config, state_dict=weights).eval()


def _for_torch(weights: Tensors, prefix: str = "") -> dict[str, Tensor]:
    return {prefix + name: torch.from_numpy(values) for name, values in weights.items()}


REFERENCES: dict[str, Callable[[Backbone], Forward]] = {
    "resnet50": _resnet,
    "resnet50-s34": _two_stages,
    "dinov2-small": _dinov2,
    "dinov2-base": _dinov2,
    "siglip2-base": _siglip,
}
