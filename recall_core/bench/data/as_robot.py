"""A stream as the robot would learn it."""

from dataclasses import replace

import numpy as np

from recall_core.arrays import Floats, Indices
from recall_core.bench.data.dataset import Split
from recall_core.bench.data.feature_cache import FeatureCache
from recall_core.bench.data.stream import Stream
from recall_core.media.augment import variations
from recall_core.model.views import MIN_DISTINCT, Views
from recall_core.networks.backbones.preprocess import resize

ROBOT_SETTINGS = "with the robot's settings"


def as_robot(stream: Stream, train: Split, cache: FeatureCache) -> Stream:
    """A category with few distinct photos is filled up with augmented copies."""

    def learned(rows: Indices) -> Floats:
        def vary(count: int) -> Floats:
            size = cache.backbone.preprocessing.size
            first = [resize(train.image(row), size) for row in rows[:MIN_DISTINCT]]
            return cache.features(Split(np.stack(variations(first, count)), np.zeros(count, int)))

        views = Views.of(stream.train_inputs[rows], cache.backbone.traits.likeness)
        return views.filled(vary).for_learning()

    labels = np.unique(train.labels)
    groups = [learned(np.flatnonzero(train.labels == label)) for label in labels]
    return replace(
        stream,
        backbone=f"{stream.backbone}, {ROBOT_SETTINGS}",
        train_inputs=np.concatenate(groups),
        train_labels=np.repeat(labels, list(map(len, groups))),
    )
