"""What every built-in backbone promises."""

from dataclasses import replace

import numpy as np
import pytest
from shifts import blank_walls

from recall_core import BackboneError, Recognizer
from recall_core.arrays import unit
from recall_core.learners.embedding import embed
from recall_core.model.model import Model
from recall_core.networks.backbones.catalogue import BUILT_IN, TABLE
from recall_core.networks.backbones.engine import Engine
from recall_core.networks.backbones.folder import copy_backbone, has_int8
from recall_core.teaching.photos import views_of

pytestmark = pytest.mark.weights


@pytest.fixture(scope="module", params=BUILT_IN)
def exact(request):
    try:
        return Engine(request.param, "cpu", "fp32")
    except BackboneError as error:
        if "cannot download" not in str(error):
            raise
        pytest.skip(f"`make test` could not fetch it: {error}")


@pytest.fixture(scope="module")
def images(photos):
    return [photos["book"].asked[0], photos["tray"].asked[0][:90, :200]]


def test_its_name_and_its_fingerprint_are_its_own(exact):
    same = [b for b in TABLE if b.name == exact.id.name or b.id.fingerprint == exact.id.fingerprint]
    assert same == [exact.backbone]


def test_an_image_gives_the_same_features_alone_and_in_a_batch(exact, images):
    together = exact.extract(images)
    assert (together.shape, together.dtype) == ((2, exact.id.dimension), np.float32)
    np.testing.assert_allclose(exact.extract(images[1:]), together[1:], atol=1e-4)
    assert exact.extract([]).shape == (0, exact.id.dimension)


def test_its_exported_folder_is_the_same_backbone(exact, images, tmp_path):
    copy_backbone(exact.id.name, tmp_path)
    exported = Engine(tmp_path, "cpu", "fp32")
    assert exported.backbone == replace(exact.backbone, origin=None, folder=tmp_path)
    assert has_int8(exported.backbone) == has_int8(exact.backbone)
    np.testing.assert_equal(exported.extract(images), exact.extract(images))


def test_its_rule_knows_what_was_taught_and_not_a_wall(exact, photos, tmp_path):
    names, recognizer = ["book", "tray"], Recognizer.open(tmp_path, backbone=exact.id.name)
    recognizer.teach({name: photos[name].taught[:8] for name in names})
    *guesses, wall = recognizer.classify([*(photos[n].asked[0] for n in names), *blank_walls(1)])
    assert [(guess.label, guess.known) for guess in guesses] == [(name, True) for name in names]
    assert not wall.known


def test_a_mean_is_not_the_features_of_a_photo_shown_many_times(exact, images):
    noise = np.random.default_rng(0).normal(0, 2, (3, *images[0].shape))
    views = views_of(np.clip(images[0] + noise, 0, 255).astype(np.uint8), exact)
    scorer = Model.empty("analytic", exact.id).taught({"book": views}).predictor.scorer
    assert len(views.variations) > 0
    assert (embed(views.features, scorer.power) @ unit(scorer.category_means()).T).max() < 0.99
