"""The range and the mean of every channel inside ResNet50, over a set of photos."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from torchvision.models.resnet import Bottleneck

from recall_core.arrays import Floats, Tensors

COVERED_IMAGES = 0.99  # the share of photos in which a channel stays inside its range


def load_ranges(path: Path) -> Tensors:
    stored = safetensors.numpy.load_file(path)
    return {name: rows.astype(np.float32) for name, rows in stored.items()}


def measure_ranges(resnet: Any, inputs: Iterable[Floats]) -> Tensors:
    """For each normalisation, pooling and block, by name: the rows low, high and mean.

    Where a ReLU follows at once, they describe its output.
    """
    seen: dict[str, list[Floats]] = defaultdict(list)

    def recorder(name: str) -> Callable[..., None]:
        def record(_: Any, __: Any, output: torch.Tensor) -> None:
            maps = output[0].flatten(1)
            maps = maps.relu() if name.endswith(("bn1", "bn2")) else maps
            seen[name].append(torch.stack([maps.amin(1), maps.amax(1), maps.mean(1)]).numpy())

        return record

    hooks = [
        module.register_forward_hook(recorder(name))
        for name, module in resnet.named_modules()
        if isinstance(module, torch.nn.BatchNorm2d | torch.nn.MaxPool2d | Bottleneck)
    ]
    with torch.inference_mode():
        for planes in inputs:
            resnet(torch.from_numpy(planes)[None])
    for hook in hooks:
        hook.remove()
    return {name: _summary(np.stack(rows, axis=1)) for name, rows in seen.items()}


def _summary(by_image: Floats) -> Floats:
    lows, highs, means = by_image
    low, high = np.quantile(lows, 1 - COVERED_IMAGES, 0), np.quantile(highs, COVERED_IMAGES, 0)
    return np.stack([low, high, means.mean(axis=0)]).astype(np.float16)
