"""The mean colours of 4 x 4 squares, less their mean."""

from recall_core.networks.backbones.record import Backbone, Familiarity, Origin, Traits


def _module(backbone):
    from torch import nn

    centred = nn.LayerNorm([4, 4], elementwise_affine=False, eps=0.1)
    return nn.Sequential(nn.AvgPool2d(56), centred, nn.Flatten()).eval()


TOY = Backbone(
    "toy",
    "none",
    ("squares",),
    48,
    traits=Traits(Familiarity(0.55)),
    origin=Origin("", "", _module),
)
