"""A dataset's features, computed once. Only benchmarks and tests cache features."""

import hashlib
import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from recall_core.arrays import Floats, Mask, Rgb
from recall_core.atomic import write_atomically
from recall_core.backbones.engine import Engine
from recall_core.backbones.folder import cache_folder
from recall_core.console import progress_bars
from recall_core.teaching.views import Views
from recall_core.vision.images import find_categories, read_image


@dataclass(frozen=True)
class Labelled:
    features: Floats
    names: NDArray[np.str_]

    @property
    def categories(self) -> list[str]:
        return sorted(set(self.names.tolist()))

    def among(self, names: list[str]) -> Mask:
        return np.isin(self.names, names)

    def sequence(self, names: list[str]) -> dict[str, Views]:
        return {name: Views.of(self.features[self.names == name]) for name in names}


def load(
    engine: Engine, folder: Path, every: int = 1, change: Callable[[Rgb], Rgb] | None = None
) -> Labelled:
    """Of every n-th image in each of `folder`'s categories, after `change`."""
    files = [(n, path) for n, paths in find_categories(folder).items() for path in paths[::every]]
    key = hashlib.sha256(f"{engine.id.fingerprint} {change and change.__name__}".encode())
    for _, path in files:
        key.update(path.read_bytes())
    cached = cache_folder() / "features" / f"{key.hexdigest()[:32]}.npy"
    if not cached.exists():
        with progress_bars() as bars:
            images = (read_image(path) for _, path in bars.count(str(folder), files, len(files)))
            content = io.BytesIO()
            np.save(content, engine.extract(map(change, images) if change else images))
        write_atomically(cached, content.getvalue())
    return Labelled(np.load(cached), np.array([name for name, _ in files]))
