"""A folder's features with their category names, from the benchmark's cache."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from recall_core.arrays import Floats, Indices, Mask, Rgb
from recall_core.bench.data.dataset import Split
from recall_core.bench.data.feature_cache import FeatureCache
from recall_core.media.augment import variations
from recall_core.media.images import find_categories, read_image
from recall_core.model.views import MIN_DISTINCT, Views
from recall_core.networks.backbones.catalogue import traits_of
from recall_core.networks.backbones.preprocess import resize
from recall_core.networks.backbones.record import BackboneId
from recall_core.terminal import progress_bars


@dataclass(frozen=True)
class Labelled:
    features: Floats
    names: NDArray[np.str_]
    backbone: BackboneId
    copies: Floats | None = None  # images x 7 x features: what the robot makes of each alone

    @property
    def categories(self) -> list[str]:
        return sorted(set(self.names.tolist()))

    def among(self, names: list[str]) -> Mask:
        return np.isin(self.names, names)

    def rows(self, rows: Indices | Mask) -> "Labelled":
        copies = None if self.copies is None else self.copies[rows]
        return Labelled(self.features[rows], self.names[rows], self.backbone, copies)

    def drawn(self, count: int, random: np.random.Generator) -> Mask:
        """So many photos of each category."""
        order = random.permutation(len(self.names))
        chosen = np.concatenate([order[self.names[order] == n][:count] for n in self.categories])
        return np.isin(np.arange(len(order)), chosen)

    def sequence(self, names: list[str]) -> dict[str, Views]:
        return {name: self.rows(self.names == name)._views() for name in names}

    def _views(self) -> Views:
        views = Views.of(self.features, traits_of(self.backbone.name).likeness)
        if (copies := self.copies) is None:
            return views
        return views.filled(lambda count: copies[np.arange(count) % len(copies), np.arange(count)])


def describe(
    cache: FeatureCache, named: Iterable[tuple[str, Rgb]], copies: bool = False
) -> Labelled:
    size = cache.backbone.preprocessing.size
    names, images = zip(*((name, resize(image, size)) for name, image in named), strict=True)

    def features(shown: Sequence[Rgb]) -> Floats:
        with progress_bars() as bars:
            return cache.features(Split(np.stack(shown), np.zeros(len(shown), int)), bars)

    described = Labelled(features(images), np.array(names), cache.backbone.id)
    if not copies:
        return described
    varied = features([copy for image in images for copy in variations([image], MIN_DISTINCT - 1)])
    return replace(described, copies=varied.reshape(len(images), MIN_DISTINCT - 1, -1))


def shown_as(cache: FeatureCache, images: list[Rgb]) -> Views:
    """The views that the robot makes of a few photos of one thing."""
    fitted = [resize(image, cache.backbone.preprocessing.size) for image in images]

    def features(shown: list[Rgb]) -> Floats:
        return cache.features(Split(np.stack(shown), np.zeros(len(shown), int)))

    views = Views.of(features(fitted), cache.backbone.traits.likeness)
    return views.filled(lambda count: features(variations(fitted, count)))


def photos(folder: Path, categories: slice = slice(None)) -> list[tuple[str, Rgb]]:
    found = list(find_categories(folder).items())[categories]
    return [(name, read_image(path)) for name, paths in found for path in paths]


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
