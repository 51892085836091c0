"""DINOv2 as a backbone."""

from typing import Any

import safetensors.torch
import torch
from transformers import Dinov2Config, Dinov2Model, logging

from recall_core.backbones.building.weights import download, download_weights
from recall_core.backbones.record import BackboneSpec


class Dinov2(torch.nn.Module):
    """The class token and the mean patch token, each at unit length."""

    def __init__(self, spec: BackboneSpec) -> None:
        super().__init__()
        weights = safetensors.torch.load(download_weights(spec))
        config = Dinov2Config.from_json_file(download(spec, "config.json"))
        settings: Any = logging
        settings.disable_progress_bar()
        loader: Any = Dinov2Model
        # Exported, the default attention brings checks for masks that we do not have.
        self.model = loader.from_pretrained(
            None, config=config, state_dict=weights, attn_implementation="eager"
        )
        # The positions were trained at another size. Resized here, they cost nothing per image.
        embeddings, size = self.model.embeddings, spec.preprocessing.size
        tokens = torch.zeros(1, 1 + (size // embeddings.patch_size) ** 2, config.hidden_size)
        positions = embeddings.interpolate_pos_encoding(tokens, size, size).detach()
        embeddings.position_embeddings = torch.nn.Parameter(positions)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        tokens = self.model(images).last_hidden_state
        parts = tokens[:, 0], tokens[:, 1:].mean(dim=1)
        return torch.cat([torch.nn.functional.normalize(part, dim=1) for part in parts], dim=1)
