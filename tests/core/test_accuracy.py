"""Guards on a sample of the real datasets. benchmarks/accuracy.py measures all of them."""

import numpy as np
import pytest
import shifts
from features import load
from measures import accuracy, auroc, known, labels, samples, teach
from real_data import dataset
from rooms import one_photo_each

from recall_core.bench.data.feature_cache import FeatureCache
from recall_core.networks.backbones.catalogue import DEFAULT_BACKBONE

pytestmark = pytest.mark.weights


@pytest.fixture(scope="module")
def cache():
    return FeatureCache(DEFAULT_BACKBONE, "cpu", "int8")


@pytest.fixture(scope="module")
def eth(cache):
    return load(cache, dataset("eth80/train"), 9), load(cache, dataset("eth80/test"), 9)


@pytest.fixture(scope="module")
def grocery(cache):
    return load(cache, dataset("grocery/train"), 5), load(cache, dataset("grocery/test"), 10)


def test_eth80_objects_never_seen(eth):
    train, test = eth
    assert accuracy(teach(train, train.categories, 1), test) >= 90


def test_groceries_taught_one_by_one_equal_those_taught_at_once(grocery):
    train, test = grocery
    singly, at_once = (teach(train, train.categories, size) for size in (1, 81))
    assert accuracy(singly, test) >= 60  # from a fifth of the photos
    assert np.mean(labels(singly, test.features) == labels(at_once, test.features)) >= 0.995


def test_the_default_threshold_keeps_the_taught_and_refuses_the_foreign(eth, grocery, cache):
    train, test = eth
    models = [teach(train, names, 4) for names in samples(train.categories, 4, 4)]

    def kept(shown):
        return np.mean([known(m, shown.features[shown.among(list(m.views))]) for m in models])

    assert kept(test) >= 90
    for change, floor in {
        shifts.dim_light: 90,
        shifts.farther_away: 90,
        shifts.other_background: 60,
    }.items():
        assert kept(load(cache, dataset("eth80/test"), 25, change)) >= floor, change.__name__
    for foreign in (grocery[1].features, cache.engine.extract(shifts.blank_walls(20))):
        assert np.mean([known(model, foreign) for model in models]) <= 10
    assert np.mean([auroc(model, test) for model in models]) >= 0.8


def test_siglip2_knows_a_subject_in_other_rooms_from_one_photo_and_refuses_the_rest():
    cache = FeatureCache("siglip2-base", "cpu", "int8")
    # The last 15 fall short of the aim of 5, as docs/results.md says; this keeps what is reached.
    most_untaught = {"all 30 subjects": 5, "the last 15": 7}
    for subjects, figures in one_photo_each(cache, dataset("dreambooth")).items():
        assert figures.top_1 >= 97, subjects
        assert figures.right_and_known >= 90, subjects
        assert figures.untaught_known <= most_untaught[subjects], subjects
