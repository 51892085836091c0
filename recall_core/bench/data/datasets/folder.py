"""Any `train/` and `test/` of category folders."""

import logging
import math
from pathlib import Path

import numpy as np

from recall_core.bench.data.dataset import Dataset, Split, in_groups
from recall_core.bench.data.layout import Layout
from recall_core.errors import DatasetError
from recall_core.media.images import find_categories
from recall_core.names import clean_names

ADVICE = "the dataset `folder` needs train/CATEGORY/ and test/CATEGORY/, with images in each"

log = logging.getLogger(__name__)


def load(data: Path) -> Dataset:
    layout = Layout(data, ADVICE)
    train, test = (_files(layout, part) for part in ("train", "test"))
    if untaught := [name for name in test if name not in train]:
        raise DatasetError(f"test/ has the category {untaught[0]!r}, but train/ in {data} has not")
    if untested := [name for name in train if name not in test]:
        log.warning("test/ has no images of %s", ", ".join(map(repr, untested)))
    names = list(train)
    size = max(2, math.ceil(len(names) / 10))
    sequences = in_groups(range(len(names)), size)
    return Dataset(names, _split(train, names), _split(test, names), sequences)


def _files(layout: Layout, part: str) -> dict[str, list[Path]]:
    folder = layout.require(part)
    if not folder.is_dir() or not any(path.is_dir() for path in folder.iterdir()):
        raise layout.wrong(folder, "has no category folders")
    found = find_categories(folder)
    return dict(zip(clean_names(found), found.values(), strict=True))


def _split(files: dict[str, list[Path]], names: list[str]) -> Split:
    labels = np.repeat([names.index(name) for name in files], [len(p) for p in files.values()])
    return Split([path for paths in files.values() for path in paths], labels)


DATASETS = {"folder": load}
