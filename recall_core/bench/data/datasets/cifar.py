"""CIFAR-100, Python version, as ten sequences of ten classes in their natural order.

The CIR streams are drawn from it too.
"""

from pathlib import Path

import numpy as np

from recall_core.bench.data.dataset import Dataset, Split, in_groups
from recall_core.bench.data.layout import Layout, expect
from recall_core.bench.data.pickles import read_pickle
from recall_core.bench.data.sources import advice
from recall_core.cir.streams import OFFICIAL

IMAGES = {"train": 50_000, "test": 10_000}


def load(data: Path) -> Dataset:
    layout = Layout(data, advice("icifar100"))
    meta = layout.require("cifar-100-python/meta")
    with layout.reading(meta):
        names = [str(name) for name in read_pickle(meta)["fine_label_names"]]
    expect("CIFAR-100's classes", len(names), 100)
    train, test = (_split(layout, part) for part in IMAGES)
    return Dataset(names, train, test, in_groups(range(len(names)), 10), preset="icifar100")


def _split(layout: Layout, part: str) -> Split:
    path = layout.require(f"cifar-100-python/{part}")
    with layout.reading(path):
        content = read_pickle(path)
        rows, labels = np.asarray(content["data"]), np.asarray(content["fine_labels"], np.int64)
    if rows.dtype != np.uint8 or rows.shape != (len(labels), 3072):
        found = f"{rows.dtype} of shape {rows.shape}"
        raise layout.wrong(path, f"holds {found}, not {len(labels)} rows of 3072 bytes")
    expect(f"CIFAR-100's {part} images", len(rows), IMAGES[part])
    return Split(rows.reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1), labels)


DATASETS = dict.fromkeys(["icifar100", *OFFICIAL], load)
