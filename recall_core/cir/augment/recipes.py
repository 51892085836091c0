"""What each strategy does to its images."""

from collections.abc import Callable

import torch
from torch import Tensor

from recall_core.cir.augment import colour
from recall_core.cir.augment.geometry import mirrored, resized_crop, shifted, sometimes
from recall_core.cir.augment.policies import augmix, auto_augment

Augment = Callable[[Tensor], Tensor]

DICE = 11
JITTER_CHANCE = 0.8


def partly(augment: Augment, share: float, images: Tensor) -> Tensor:
    """`images` come in random order, so their first `share` is a random one."""
    count = round(share * len(images))
    plain = mirrored(images[count:])
    return torch.cat([augment(images[:count]), plain]) if count else plain


def crop_and_mirror(images: Tensor) -> Tensor:
    """The challenge's default."""
    return mirrored(shifted(images, "constant"))


def for_dwgrnet(images: Tensor) -> Tensor:
    return augmix(crop_and_mirror(images))


def for_horde(images: Tensor) -> Tensor:
    return auto_augment(mirrored(mirrored(shifted(images, "reflect")), axis=2))


def for_contrast(images: Tensor) -> Tensor:
    return _distorted(images, torch.rand(len(images), DICE, device=images.device), 0.2, 0.2)


def for_classification(images: Tensor) -> Tensor:
    return _distorted(images, torch.rand(len(images), DICE, device=images.device))


def fixed_view(images: Tensor, number: int) -> Tensor:
    """One draw of `for_classification` for all images, so that none depends on its neighbours."""
    dice = torch.rand(1, DICE, generator=torch.Generator().manual_seed(number))
    return _distorted(images, dice.to(images.device).expand(len(images), DICE))


def _distorted(
    images: Tensor, dice: Tensor, smallest_area: float = 0.5, grey_chance: float = 0.0
) -> Tensor:
    jitter, greyed, light, contrast, saturation, hue = dice[:, 5:].T
    images = resized_crop(images, smallest_area, dice[:, :5])
    changed = colour.brightness(images, 0.6 + 0.8 * light)
    changed = colour.contrast(changed, 0.6 + 0.8 * contrast)
    changed = colour.saturation(changed, 0.6 + 0.8 * saturation)
    images = sometimes(images, colour.hue(changed, 0.2 * hue - 0.1), jitter < JITTER_CHANCE)
    return sometimes(images, colour.grey(images), greyed < grey_chance)
