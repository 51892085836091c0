"""The built-in backbones by name."""

from recall_core.backbones import dinov2, resnet50, siglip2
from recall_core.backbones.record import Familiarity, Likeness

TABLE = (
    resnet50.RESNET50,
    resnet50.RESNET50_STAGES,
    dinov2.DINOV2_SMALL,
    dinov2.DINOV2_BASE,
    siglip2.SIGLIP2_BASE,
)
BUILT_IN = {backbone.name: backbone for backbone in TABLE}
DEFAULT_BACKBONE = resnet50.RESNET50_STAGES.name


def familiarity_of(name: str) -> Familiarity:
    """An exported folder keeps its backbone's name, and with it the rule."""
    return BUILT_IN[name].familiarity if name in BUILT_IN else Familiarity()


def likeness_of(name: str) -> Likeness:
    return BUILT_IN[name].likeness if name in BUILT_IN else Likeness()
