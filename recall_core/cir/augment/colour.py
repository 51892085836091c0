"""torchvision's colour operations, but with an amount for each image."""

import torch
from torch import Tensor
from torchvision.transforms.v2 import functional


def grey(images: Tensor) -> Tensor:
    one_plane: Tensor = functional.rgb_to_grayscale(images)
    return one_plane


def brightness(images: Tensor, factors: Tensor) -> Tensor:
    return _away_from(images.new_zeros(()), images, factors)


def contrast(images: Tensor, factors: Tensor) -> Tensor:
    return _away_from(grey(images).mean(dim=(2, 3), keepdim=True), images, factors)


def saturation(images: Tensor, factors: Tensor) -> Tensor:
    return _away_from(grey(images), images, factors)


def sharpness(images: Tensor, factors: Tensor) -> Tensor:
    return _away_from(functional.adjust_sharpness(images, 0.0), images, factors)


def hue(images: Tensor, turns: Tensor) -> Tensor:
    red, green, blue = torch.split(images, 1, dim=1)
    value = images.amax(dim=1, keepdim=True)
    chroma = value - images.amin(dim=1, keepdim=True)
    sector = torch.where(green == value, blue - red + 2 * chroma, red - green + 4 * chroma)
    sixths = torch.where(red == value, green - blue, sector) / chroma.clamp(min=1e-12)
    planes = torch.arange(5, 0, -2, device=images.device)[:, None, None]
    wheel = (planes + sixths + 6 * _each(turns)) % 6
    return value - chroma * torch.minimum(wheel, 4 - wheel).clamp(0, 1)


def posterized(images: Tensor, bits: Tensor) -> Tensor:
    levels = 2 ** _each(bits.round())
    return torch.minimum((images * levels).floor(), levels - 1) / levels


def solarized(images: Tensor, thresholds: Tensor) -> Tensor:
    return torch.where(images >= _each(thresholds), 1 - images, images)


def _away_from(origin: Tensor, images: Tensor, factors: Tensor) -> Tensor:
    return (origin + _each(factors) * (images - origin)).clamp(0, 1)


def _each(amounts: Tensor) -> Tensor:
    return amounts[:, None, None, None]
