"""CORe50 as the RECALL paper uses it: new classes, run 0, one category per object."""

import re
from pathlib import Path

import numpy as np

from recall_core.bench.data.dataset import Dataset, Split
from recall_core.bench.data.layout import Layout, expect, listed_lines
from recall_core.bench.data.pickles import read_pickle
from recall_core.bench.data.sources import advice
from recall_core.errors import DatasetError

KINDS = ["plug adapter", "mobile phone", "scissors", "light bulb", "can"]
KINDS += ["glasses", "ball", "marker", "cup", "remote control"]
SEQUENCES = 9
TEST_FRAME_STEP = 20
LISTS = "batches_filelists/NC_inc/run0"
FRAME = re.compile(r"s(?P<session>\d+)/o(?P<object>[1-9]|[1-4]\d|50)/[^/]+")

Batch = list[tuple[str, int]]  # each frame's path and label


def load(data: Path) -> Dataset:
    layout = Layout(data, advice("core50"))
    images = layout.require("core50_128x128/s1").parent
    *batches, test = _from_pickles(layout) if layout.find("LUP.pkl") else _from_lists(layout)
    train = [frame for batch in batches for frame in batch]
    objects = _objects(train + test)
    sequences = [sorted({label for _, label in batch}) for batch in batches]
    expect("CORe50's objects per sequence", list(map(len, sequences)), [10] + [5] * 8)
    expect("CORe50's training and test frames", (len(train), len(test)), (119_894, 44_972))
    expect("CORe50's test sessions", sorted({_number(p, "session") for p, _ in test}), [3, 7, 10])
    scored = [
        frame
        for labels in sequences
        for frame in [(path, label) for path, label in test if label in labels][::TEST_FRAME_STEP]
    ]

    def split(frames: Batch) -> Split:
        paths = [images / path for path, _ in frames]
        if missing := next((path for path in paths if not path.is_file()), None):
            raise layout.wrong(missing, "is listed, but missing")
        return Split(paths, np.array([label for _, label in frames]))

    names = [f"{KINDS[(number - 1) // 5]} (o{number})" for number in objects]
    return Dataset(names, split(train), split(scored), sequences, preset="icifar100")


def _from_lists(layout: Layout) -> list[Batch]:
    batches = []
    for name in [*(f"train_batch_{number:02}" for number in range(SEQUENCES)), "test"]:
        path = layout.require(f"{LISTS}/{name}_filelist.txt")
        with layout.reading(path):
            batches.append([(p, int(label)) for p, label in map(str.split, listed_lines(path))])
    return batches


def _from_pickles(layout: Layout) -> list[Batch]:
    files = [layout.require(f"{name}.pkl") for name in ("paths", "LUP", "labels")]
    paths, lookup, labels = map(read_pickle, files)
    with layout.reading(files[2]):
        labels = [np.asarray(batch, np.int64).tolist() for batch in labels["nc"][0]]
    with layout.reading(files[1]):
        frames = [[str(paths[row]) for row in np.asarray(rows)] for rows in lookup["nc"][0]]
        batches = [list(zip(*pair, strict=True)) for pair in zip(frames, labels, strict=True)]
    if len(batches) != SEQUENCES + 1:
        raise layout.wrong(files[1], f"has {len(batches)} batches in run 0, not {SEQUENCES + 1}")
    return batches


def _objects(frames: Batch) -> list[int]:
    """Each label's object."""
    pairs = sorted({(label, _number(path, "object")) for path, label in frames})
    objects = [number for _, number in pairs]
    if [label for label, _ in pairs] != list(range(len(set(objects)))):
        raise DatasetError(
            f"CORe50's {len(set(objects))} objects should have one label each, counted from 0, "
            f"but the pairs of label and object are {pairs}"
        )
    return objects


def _number(path: str, part: str) -> int:
    if match := FRAME.fullmatch(path):
        return int(match[part])
    raise DatasetError(f"CORe50 lists {path!r}, which is not like s3/o1/C_03_01_001.png")


DATASETS = {"core50": load}
