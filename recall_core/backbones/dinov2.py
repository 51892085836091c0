"""DINOv2 as a backbone: the class token and the mean patch token, each at unit length."""

from dataclasses import replace
from typing import Any

from recall_core.backbones.building.weights import download, load_weights
from recall_core.backbones.record import Backbone, Familiarity, Origin, Traits


def _tokens(backbone: Backbone) -> Any:
    import torch
    from transformers import Dinov2Config, Dinov2Model, logging

    weights = load_weights(backbone)
    config = Dinov2Config.from_json_file(download(backbone, "config.json"))
    logging.disable_progress_bar()
    # Exported, the default attention brings checks for masks that we do not have.
    model = Dinov2Model.from_pretrained(
        None, config=config, state_dict=weights, attn_implementation="eager"
    )
    # The positions were trained at another size. Resized here, they cost nothing per image.
    embeddings, size = model.embeddings, backbone.preprocessing.size
    tokens = torch.zeros(1, 1 + (size // embeddings.patch_size) ** 2, config.hidden_size)
    positions = embeddings.interpolate_pos_encoding(tokens, size, size).detach()
    embeddings.position_embeddings = torch.nn.Parameter(positions)

    class Pooled(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, images: torch.Tensor) -> torch.Tensor:
            tokens = self.model(images).last_hidden_state
            parts = tokens[:, 0], tokens[:, 1:].mean(dim=1)
            return torch.cat([torch.nn.functional.normalize(part, dim=1) for part in parts], dim=1)

    return Pooled().eval()


def _origin(size: str, revision: str) -> Origin:
    """There is no int8: plainly rounded to bytes, its features are no longer its own."""
    return Origin(f"facebook/dinov2-{size}", revision, _tokens, needs=("transformers",))


DINOV2_SMALL = Backbone(
    name="dinov2-small",
    weights_sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    layers=("class token, unit length", "mean patch token, unit length"),
    dimension=768,
    # An object's cosine falls further when the room changes, and so does a stranger's.
    traits=Traits(Familiarity(0.4)),
    origin=_origin("small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"),
)
DINOV2_BASE = replace(
    DINOV2_SMALL,
    name="dinov2-base",
    weights_sha256="d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
    dimension=1536,
    traits=Traits(Familiarity(0.35)),
    origin=_origin("base", "f9e44c814b77203eaa57a6bdbbd535f21ede1415"),
)
