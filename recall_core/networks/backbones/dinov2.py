"""DINOv2 as a backbone: the class token and the mean patch token, each at unit length."""

from dataclasses import replace

from recall_core.networks.backbones.building.weights import load_weights
from recall_core.networks.backbones.record import Backbone, Familiarity, Origin, Traits


def _fp32(backbone: Backbone) -> bytes:
    from recall_core.networks.backbones.building.dinov2_graph import Dinov2Writer

    return Dinov2Writer(load_weights(backbone)).write(backbone.preprocessing.size)


def _origin(size: str, revision: str) -> Origin:
    """There is no int8: plainly rounded to bytes, its features are no longer its own."""
    return Origin(f"facebook/dinov2-{size}", revision, fp32=_fp32)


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
