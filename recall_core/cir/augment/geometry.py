"""Crops, mirrors and warps."""

import torch
from torch import Tensor
from torch.nn import functional

WIDEST_RATIO = 4 / 3


def sometimes(images: Tensor, changed: Tensor, chosen: Tensor) -> Tensor:
    return torch.where(chosen[:, None, None, None], changed, images)


def mirrored(images: Tensor, axis: int = 3) -> Tensor:
    """Each image with a chance of one half."""
    return sometimes(images, images.flip(axis), torch.rand(len(images), device=images.device) < 0.5)


def shifted(images: Tensor, padding: str) -> Tensor:
    """A random crop after padding by an eighth: 4 of CIFAR's 32 pixels."""
    count, side, device = len(images), images.shape[-1], images.device
    margin = side // 8
    padded = functional.pad(images, [margin] * 4, padding)
    corners = torch.randint(2 * margin + 1, (2, count, 1), device=device)
    rows, columns = corners + torch.arange(side, device=device)
    numbers = torch.arange(count, device=device)[:, None, None]
    return padded[numbers, :, rows[:, :, None], columns[:, None, :]].permute(0, 3, 1, 2)


def warped(images: Tensor, matrix: list[Tensor | float], padding: str = "zeros") -> Tensor:
    """`matrix` is 2 x 3, row by row: where to read each pixel, with the image from -1 to 1."""
    zeros = images.new_zeros(len(images))
    matrices = torch.stack([zeros + entry for entry in matrix], dim=1).view(-1, 2, 3)
    grid = functional.affine_grid(matrices, list(images.shape), align_corners=False)
    return functional.grid_sample(images, grid, padding_mode=padding, align_corners=False)


def resized_crop(images: Tensor, smallest_area: float, dice: Tensor) -> Tensor:
    """Mirrored half the time. `dice` is N x 5, uniform between 0 and 1."""
    size, shape, across, down, mirror = dice.T
    area = smallest_area + (1 - smallest_area) * size
    ratio = WIDEST_RATIO ** (2 * shape - 1)
    width, height = (area * ratio).sqrt().clamp(max=1), (area / ratio).sqrt().clamp(max=1)
    x, y = (1 - width) * (2 * across - 1), (1 - height) * (2 * down - 1)
    return warped(images, [torch.where(mirror < 0.5, -width, width), 0, x, 0, height, y], "border")
