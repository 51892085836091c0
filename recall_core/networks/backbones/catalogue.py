"""The built-in backbones by name."""

from recall_core.networks.backbones import dinov2, resnet50, siglip2
from recall_core.networks.backbones.record import Traits

TABLE = (
    resnet50.RESNET50,
    resnet50.RESNET50_STAGES,
    dinov2.DINOV2_SMALL,
    dinov2.DINOV2_BASE,
    siglip2.SIGLIP2_BASE,
)
BUILT_IN = {backbone.name: backbone for backbone in TABLE}
DEFAULT_BACKBONE = siglip2.SIGLIP2_BASE.name


def traits_of(name: str) -> Traits:
    """An exported folder keeps its backbone's name, and with it these."""
    return BUILT_IN[name].traits if name in BUILT_IN else Traits()
