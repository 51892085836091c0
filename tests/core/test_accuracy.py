"""Guards on a sample of the real datasets. benchmarks/accuracy.py measures all of them."""

import numpy as np
import pytest
import shifts
from features import describe, load, photos
from measures import accuracy, auroc, known, labels, right_and_known, samples, teach
from real_data import dataset

from recall_core.bench.data.feature_cache import FeatureCache

pytestmark = pytest.mark.weights


@pytest.fixture(scope="module")
def cache():
    return FeatureCache("resnet50-s34", "cpu", "int8")


@pytest.fixture(scope="module")
def eth(cache):
    return load(cache, dataset("eth80/train"), 18), load(cache, dataset("eth80/test"), 9)


@pytest.fixture(scope="module")
def grocery(cache):
    return load(cache, dataset("grocery/train"), 5), load(cache, dataset("grocery/test"), 20)


def test_eth80_objects_never_seen(eth):
    train, test = eth
    assert accuracy(teach(train, train.categories, 1), test) >= 90


def test_81_groceries_from_a_fifth_of_their_photos(grocery):
    train, test = grocery
    assert accuracy(teach(train, train.categories, 81), test) >= 60


def test_groceries_taught_one_by_one_get_the_labels_of_those_taught_at_once(grocery):
    train, test = grocery
    singly, at_once = (teach(train, train.categories[:16], size) for size in (1, 16))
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
    """Only the first photo of each subject is taught, so that few need augmented copies."""
    cache, named = FeatureCache("siglip2-base", "cpu", "int8"), photos(dataset("dreambooth"))
    everyone = describe(cache, named)
    firsts = np.unique(everyone.names, return_index=True)[1]
    taught = describe(cache, (named[row] for row in firsts), copies=True)
    asked = everyone.rows(np.delete(np.arange(len(named)), firsts))
    assert accuracy(teach(taught, taught.categories, 30), asked) >= 97
    kept, passed = [], []
    for half in samples(taught.categories, 15, 10):
        model = teach(taught, half, 15)
        kept.append(right_and_known(model, asked.rows(asked.among(half))))
        passed.append(known(model, everyone.features[~everyone.among(half)]))
    assert np.mean(kept) >= 90
    assert np.mean(passed) <= 5
