"""The challenge's Slim-ResNet-18."""

from itertools import pairwise

import torch
from torch import Tensor, nn

WIDTHS = (20, 20, 20, 40, 40, 80, 80, 160, 160)  # of the stem, and of each block
FEATURES = WIDTHS[-1]
MEAN = (0.5071, 0.4865, 0.4409)
DEVIATION = (0.2673, 0.2564, 0.2762)

Weights = dict[str, Tensor]


class Layer(nn.Module):
    def __init__(
        self, norm: type[nn.BatchNorm2d], inputs: int, outputs: int, kernel: int, stride: int
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
        self.norm = norm(outputs)

    def forward(self, maps: Tensor) -> Tensor:
        if maps.shape[-1] == 1:  # of shrunken images: all but the kernel's centre meets padding
            centre = self.conv.kernel_size[0] // 2
            summed = (maps.flatten(1) @ self.conv.weight[:, :, centre, centre].T)[:, :, None, None]
        else:
            summed = self.conv(maps)
        normalised: Tensor = self.norm(summed)
        return normalised


class Block(nn.Module):
    def __init__(self, norm: type[nn.BatchNorm2d], inputs: int, outputs: int) -> None:
        super().__init__()
        widens = outputs > inputs
        self.first = Layer(norm, inputs, outputs, 3, 2 if widens else 1)
        self.second = Layer(norm, outputs, outputs, 3, 1)
        self.shortcut = Layer(norm, inputs, outputs, 1, 2) if widens else None

    def forward(self, maps: Tensor) -> Tensor:
        result: Tensor = self.second(self.first(maps).relu_())
        result += self.shortcut(maps) if self.shortcut else maps
        return result.relu_()


class SlimResNet(nn.Module):
    """From RGB between 0 and 1 to 160 features."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, norm: type[nn.BatchNorm2d] = nn.BatchNorm2d) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(MEAN)[:, None, None], persistent=False)
        self.register_buffer("deviation", torch.tensor(DEVIATION)[:, None, None], persistent=False)
        self.stem = Layer(norm, 3, WIDTHS[0], 3, 1)
        self.blocks = nn.Sequential(*(Block(norm, *widths) for widths in pairwise(WIDTHS)))
        self.to(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> Tensor:
        inputs = (images - self.mean) / self.deviation
        stem = self.stem(inputs.contiguous(memory_format=torch.channels_last)).relu_()
        maps: Tensor = self.blocks(stem)
        return maps.mean(dim=(2, 3))


class Classifier(nn.Module):
    def __init__(self, body: nn.Module, categories: int) -> None:
        super().__init__()
        self.body, self.head = body, nn.Linear(FEATURES, categories)

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.head(self.body(images))
        return logits


def weights_of(module: nn.Module) -> Weights:
    """A copy in main memory: frozen networks take none of the GPU's."""
    return {
        name: tensor.to("cpu", copy=True, memory_format=torch.contiguous_format)
        for name, tensor in module.state_dict().items()
    }


def bytes_of(*parts: Weights) -> int:
    return sum(tensor.nbytes for weights in parts for tensor in weights.values())
