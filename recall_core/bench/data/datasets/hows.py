"""HOWS-CL-25, short and long, from its feature archive or from its image archive."""

from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import h5py
import numpy as np
import yaml

from recall_core.arrays import Floats, Indices, Rgb
from recall_core.bench.data.dataset import Dataset, Split, in_groups
from recall_core.bench.data.layout import Layout, expect, find_below, listed_lines
from recall_core.bench.data.sources import advice
from recall_core.errors import DatasetError

CATEGORIES = [  # in label order, which is not that of the supplement's Table 5
    *("apple", "ball", "bowl", "camera", "cap"),
    *("egg", "glass_bottle", "headset", "milk", "mug"),
    *("pear", "scissors", "teddy", "bag", "banana"),
    *("bread", "can", "computer_keyboard", "fork", "glasses"),
    *("knife", "mobile_phone", "pan", "pen", "spoon"),
]
LABELS = {name: label for label, name in enumerate(CATEGORIES)}
LABELS["teddy_fix"] = LABELS["teddy"]
SEQUENCES = {"hows": in_groups(range(25), 5), "hows-long": [[0, 1, 2], *in_groups(range(3, 25), 2)]}
SUFFIXES = {"hows": "", "hows-long": "_long_version"}
FEATURES = "HOWS_CL_25_hdf5_features/features_hdf5"
DIMENSION = 2048


def load(name: str, data: Path) -> Dataset:
    layout = Layout(data, advice(name))
    numbers, suffix = range(len(SEQUENCES[name])), SUFFIXES[name]
    if layout.find("HOWS_CL_25/Sequences") and not layout.find(f"{FEATURES}/base"):
        train, test = (
            [_listed(layout, f"{mode}_{number}{suffix}.txt") for number in numbers]
            for mode in ("training", "validation")
        )
        return _joined(name, train, test, "icifar100")
    folders = [f"{FEATURES}/{f'seq{number}' if number else 'base'}" for number in numbers]
    train, test = (
        [_stored(layout, f"{folder}/{mode}/resnet50_data{suffix}.hdf5") for folder in folders]
        for mode in ("train", "validation")
    )
    images = sum(
        _image_count(layout, f"{folder}/train/collection{suffix}.yaml", len(split.labels))
        for folder, split in zip(folders, train, strict=True)
    )
    rows = sum(len(split.labels) for split in train)
    return _joined(name, train, test, f"{name}-published", rows / images)


def _joined(
    name: str, train: list[Split], test: list[Split], preset: str, rows_per_image: float = 1.0
) -> Dataset:
    sequences = [np.unique(split.labels).tolist() for split in train]
    expect(f"{name}'s labels per sequence", sequences, SEQUENCES[name])
    for number, (labels, split) in enumerate(zip(sequences, test, strict=True)):
        if others := sorted(set(split.labels.tolist()) - set(labels)):
            raise DatasetError(
                f"{name}'s sequence {number} trains on the labels {labels}, "
                f"but its validation data also hold {others}"
            )
    return Dataset(CATEGORIES, _as_one(train), _as_one(test), sequences, preset, rows_per_image)


def _as_one(splits: list[Split]) -> Split:
    labels = np.concatenate([split.labels for split in splits])
    if splits[0].has_features:
        return Split(np.concatenate([np.asarray(split.samples) for split in splits]), labels)
    return Split([path for split in splits for path in split.samples], labels, _colors, _stamp)


def _stored(layout: Layout, documented: str) -> Split:
    path = layout.require(documented)
    with layout.reading(path), h5py.File(path) as file:
        features: Floats = np.asarray(file["features"], np.float32)
        one_hot = np.asarray(file["labels"])
        sources = [bytes(source).decode() for source in np.ravel(file["path"])]
    if features.shape != (len(sources), DIMENSION):
        wanted = f"{DIMENSION} for each of its {len(sources)} paths"
        raise layout.wrong(path, f"has features of shape {features.shape}, not {wanted}")
    if (
        one_hot.ndim != 2
        or len(one_hot) != len(features)
        or (np.count_nonzero(one_hot, axis=1) != 1).any()
    ):
        raise layout.wrong(path, f"has labels of shape {one_hot.shape}, not a one-hot row each")
    labels: Indices = one_hot.argmax(axis=1)
    for source, label in zip(sources, labels.tolist(), strict=True):
        if _label(source) not in (None, label):
            expect(f"the label of {source} in {path}", label, _label(source))
            break
    return Split(features, labels)


def _image_count(layout: Layout, documented: str, rows: int) -> int:
    path = layout.require(documented)
    with layout.reading(path):
        try:
            # This loader builds nothing but text, whatever Python tags the file carries.
            images = int(yaml.load(path.read_bytes(), yaml.BaseLoader)["nr_images"])
        except yaml.YAMLError as error:
            raise ValueError("not YAML") from error
    if not 0 < images <= rows:
        raise layout.wrong(path, f"counts {images} images, but there are {rows} rows of features")
    return images


def _listed(layout: Layout, name: str) -> Split:
    listing = layout.require(f"HOWS_CL_25/Sequences/{name}")
    with layout.reading(listing):
        lines = listed_lines(listing)
    paths, labels = [], []
    for line in lines:
        if (label := _label(line)) is None:
            raise layout.wrong(listing, f"lists {line!r}, which is in no known category's folder")
        path = find_below(listing.parents[1], PurePosixPath(line.lstrip("/")).parts)
        if path is None:
            raise layout.wrong(listing, f"lists {line!r}, which is not in {listing.parents[1]}")
        paths.append(path)
        labels.append(label)
    return Split(paths, np.array(labels))


def _label(source: str) -> int | None:
    """From …/CATEGORY/INSTANCE/SCENE/VIEW.hdf5."""
    parts = PurePosixPath(source.casefold()).parts
    return LABELS.get(parts[-4]) if len(parts) >= 4 else None


def _colors(path: Path) -> Rgb:
    try:
        with h5py.File(path) as file:
            colors: Any = np.asarray(file["colors"])
    except (OSError, KeyError) as error:
        raise DatasetError(f"cannot read the key `colors` of {path}: {error}") from error
    if colors.dtype != np.uint8 or colors.ndim != 3 or colors.shape[2] not in (3, 4):
        raise DatasetError(f"{path} has `colors` of {colors.dtype} {colors.shape}, not 8-bit RGB")
    return np.ascontiguousarray(colors[..., :3])


def _stamp(path: Path) -> bytes:
    """Reading 123 GB only to recognise it would take longer than most runs."""
    status = path.stat()
    return repr((path.resolve(), status.st_size, status.st_mtime_ns)).encode()


DATASETS = {name: partial(load, name) for name in SEQUENCES}
