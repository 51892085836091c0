"""A folder's features with their category names, from the benchmark's cache."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from recall_core.arrays import Floats, Mask, Rgb
from recall_core.backbones.record import BackboneId
from recall_core.bench.data.dataset import Split
from recall_core.bench.data.feature_cache import FeatureCache
from recall_core.model.views import Views
from recall_core.terminal import progress_bars
from recall_core.vision.images import find_categories, read_image


@dataclass(frozen=True)
class Labelled:
    features: Floats
    names: NDArray[np.str_]
    backbone: BackboneId

    @property
    def categories(self) -> list[str]:
        return sorted(set(self.names.tolist()))

    def among(self, names: list[str]) -> Mask:
        return np.isin(self.names, names)

    def sequence(self, names: list[str]) -> dict[str, Views]:
        return {name: Views.of(self.features[self.names == name]) for name in names}


def load(
    cache: FeatureCache, folder: Path, every: int = 1, change: Callable[[Rgb], Rgb] | None = None
) -> Labelled:
    """Of every n-th image in each of `folder`'s categories, after `change`."""
    files = [(n, path) for n, paths in find_categories(folder).items() for path in paths[::every]]
    names = np.array([name for name, _ in files])
    split = Split([path for _, path in files], np.unique(names, return_inverse=True)[1])
    if change:
        split = replace(
            split,
            read=lambda path: change(read_image(path)),
            identify=lambda path: change.__name__.encode() + path.read_bytes(),
        )
    with progress_bars() as bars:
        return Labelled(cache.features(split, bars, str(folder)), names, cache.backbone.id)
