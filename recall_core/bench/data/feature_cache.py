"""Each benchmark image's features, computed once per backbone.

This is the one place where per-image features reach the disk.
"""

import hashlib
import sqlite3
from contextlib import closing
from functools import cached_property
from pathlib import Path

import numpy as np

from recall_core.arrays import Floats, Progress, no_progress
from recall_core.atomic import make_folder
from recall_core.bench.data.dataset import Split
from recall_core.errors import DatasetError
from recall_core.networks.backbones.engine import Engine
from recall_core.networks.backbones.folder import find_backbone, find_network
from recall_core.runtime.cache import cache_folder, digest

IMAGES_PER_SAVE = 64  # the most that an interruption loses


class FeatureCache:
    def __init__(self, given: str | Path, device: str = "auto", precision: str = "fp32") -> None:
        self._given, self._device, self._precision = given, device, precision
        self.backbone = find_backbone(given)
        self.label = self.backbone.name + ("" if precision == "fp32" else f" in {precision}")

    @cached_property
    def path(self) -> Path:
        name = f"{self.backbone.id.fingerprint}-{self._precision}"
        if self._precision == "int8":  # other ranges round otherwise, under the same fingerprint
            name += f"-{digest(find_network(self.backbone, 'int8'))[:16]}"
            name += "-openvino" * (self._device == "openvino")  # and so does bfloat16
        return cache_folder() / "features" / f"{name}.sqlite"

    @cached_property
    def engine(self) -> Engine:
        return Engine(self._given, self._device, self._precision)

    def features(
        self, split: Split, progress: Progress = no_progress, stage: str = "features"
    ) -> Floats:
        try:
            make_folder(self.path.parent)
            with closing(sqlite3.connect(self.path, timeout=60)) as cache:
                cache.execute("CREATE TABLE IF NOT EXISTS features (image BLOB PRIMARY KEY, row)")
                total = len(split.labels)
                rows = np.empty((total, self.backbone.dimension), np.float32)
                for start in range(0, total, IMAGES_PER_SAVE):
                    end = min(start + IMAGES_PER_SAVE, total)
                    rows[start:end] = self._rows(cache, split, range(start, end))
                    progress(stage, end, total)
        except (sqlite3.Error, OSError) as error:
            raise DatasetError(
                f"cannot use the feature cache {self.path} ({error}); it is safe to delete"
            ) from error
        return rows

    def _rows(self, cache: sqlite3.Connection, split: Split, numbers: range) -> Floats:
        keys = [_key(split, number) for number in numbers]
        query = f"SELECT * FROM features WHERE image IN ({','.join('?' * len(keys))})"
        found = dict(cache.execute(query, keys))
        missing = {k: number for k, number in zip(keys, numbers, strict=True) if k not in found}
        if missing:
            computed = self.engine.extract(split.image(number) for number in missing.values())
            new = {key: row.tobytes() for key, row in zip(missing, computed, strict=True)}
            with cache:
                cache.executemany("INSERT OR IGNORE INTO features VALUES (?, ?)", new.items())
            found |= new
        return np.stack([np.frombuffer(found[key], np.float32) for key in keys])


def _key(split: Split, number: int) -> bytes:
    sample = split.samples[number]
    if isinstance(sample, np.ndarray):
        return hashlib.sha256(repr(sample.shape).encode() + sample.tobytes()).digest()
    try:
        return hashlib.sha256(split.identify(sample)).digest()
    except OSError as error:
        raise DatasetError(f"cannot read {sample}: {error.strerror}") from error
