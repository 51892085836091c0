"""AutoAugment (Cubuk et al., 2019) and AugMix (Hendrycks et al., 2020), at torchvision's ranges."""

import math
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor
from torchvision.transforms import AutoAugment, AutoAugmentPolicy
from torchvision.transforms.v2 import functional

from recall_core.cir.augment import colour
from recall_core.cir.augment.geometry import warped

TOP_MAGNITUDE = 9
CHAINS = DEPTH = SEVERITY = 3  # AugMix's defaults


def _rotated(images: Tensor, angles: Tensor) -> Tensor:
    return warped(images, [angles.cos(), -angles.sin(), 0, angles.sin(), angles.cos(), 0])


# Each takes images, and a signed strength from -1 to 1 for each.
OPERATIONS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "ShearX": lambda images, by: warped(images, [1, 0.3 * by, 0, 0, 1, 0]),
    "ShearY": lambda images, by: warped(images, [1, 0, 0, 0.3 * by, 1, 0]),
    "TranslateX": lambda images, by: warped(images, [1, 0, 0.9 * by, 0, 1, 0]),
    "TranslateY": lambda images, by: warped(images, [1, 0, 0, 0, 1, 0.9 * by]),
    "Rotate": lambda images, by: _rotated(images, math.radians(30) * by),
    "Brightness": lambda images, by: colour.brightness(images, 1 + 0.9 * by),
    "Color": lambda images, by: colour.saturation(images, 1 + 0.9 * by),
    "Contrast": lambda images, by: colour.contrast(images, 1 + 0.9 * by),
    "Sharpness": lambda images, by: colour.sharpness(images, 1 + 0.9 * by),
    "Posterize": lambda images, by: colour.posterized(images, 8 - 4 * by.abs()),
    "Solarize": lambda images, by: colour.solarized(images, 1 - by.abs()),
    "AutoContrast": lambda images, _: functional.autocontrast(images),
    "Equalize": lambda images, _: functional.equalize(images),
    "Invert": lambda images, _: 1 - images,
}
NAMES = list(OPERATIONS)
NOTHING = -1


def auto_augment(images: Tensor) -> Tensor:
    """The CIFAR-10 policy."""
    policy = _cifar_policy().to(images.device)
    drawn = policy[torch.randint(len(policy), (len(images),), device=images.device)]
    for operations, chances, magnitudes in drawn.permute(1, 2, 0):
        taken = torch.where(torch.rand_like(chances) < chances, operations, NOTHING)
        images = _applied(images, taken, magnitudes)
    return images


def augmix(images: Tensor) -> Tensor:
    """A random mixture of each image and of three random chains of operations on it."""
    count, device = len(images), images.device
    chains = images.repeat(CHAINS, 1, 1, 1)
    depths = torch.randint(1, DEPTH + 1, (len(chains),), device=device)
    for step in range(DEPTH):
        operations = torch.randint_like(depths, NAMES.index("Invert"))
        magnitudes = torch.randint_like(depths, SEVERITY).float()
        # AugMix posterizes from four bits down, and shifts less far.
        magnitudes += TOP_MAGNITUDE * (operations == NAMES.index("Posterize"))
        for name in ("TranslateX", "TranslateY"):
            magnitudes *= torch.where(operations == NAMES.index(name), 0.74, 1)
        chains = _applied(chains, torch.where(step < depths, operations, NOTHING), magnitudes)
    shares = images.new_empty(CHAINS, count, 1, 1, 1).exponential_()  # scaled, a flat Dirichlet
    mixed = (shares * torch.unflatten(chains, 0, (CHAINS, count))).sum(dim=0) / shares.sum(dim=0)
    return images.lerp(mixed, torch.rand(count, 1, 1, 1, device=device))


def _applied(images: Tensor, operations: Tensor, magnitudes: Tensor) -> Tensor:
    strengths = (2 * torch.randint_like(magnitudes, 2) - 1) * magnitudes / TOP_MAGNITUDE
    result = images.clone()
    for number, operation in enumerate(OPERATIONS.values()):
        if len(rows := torch.nonzero(operations == number)[:, 0]):
            result[rows] = operation(images[rows], strengths[rows]).clamp(0, 1)
    return result


@cache
def _cifar_policy() -> Tensor:
    """Sub-policies x two steps x (operation, chance, magnitude)."""
    return torch.tensor(
        [
            [(NAMES.index(name), chance, magnitude or 0) for name, chance, magnitude in steps]
            for steps in AutoAugment(AutoAugmentPolicy.CIFAR10).policies
        ]
    )
