"""A running camera and `Recognizer.find` give the same labels, with the real networks."""

import numpy as np
import pytest
from stages import overlap

from recall_core.geometry.boxes import Box
from recall_core.geometry.frame import Frame
from recall_core.media.crops import cut_out
from recall_core.model.model import Model
from recall_core.networks.backbones.preprocess import resize
from recall_core.perception.finders.base import FinderSettings
from recall_core.perception.pipeline import Costs, Pipeline, objects_in
from recall_core.teaching.photos import views_of


@pytest.mark.parametrize("distance", [None, 0.8])
def test_a_stream_settles_on_a_photos_labels_even_of_an_object_before_another(
    finder, engine, photos, distance
):
    behind, before = Box(40, 20, 240, 240), Box(150, 150, 80, 80)
    image = np.full((280, 320, 3), 124, np.uint8)
    taught = {}
    for name, box in {"book": behind, "soap": before}.items():
        image[box.slices] = resize(photos[name].asked[0], box.width)
        taught[name] = views_of([cut_out(image, box)], engine)
    predictor = Model.empty("analytic", engine.id).taught(taught).predictor
    depth = distance and np.full(image.shape[:2], distance, np.float32)
    pipeline = Pipeline(finder, engine, predictor, FinderSettings(), 0.5, Costs(0.3, 0.2))
    *_, live = (s.objects for _ in range(200) for s in pipeline.play(Frame(image, depth), 1 / 15))
    photo = objects_in(image, finder, engine, predictor, 0.5, 8)
    for found in (live, photo):
        assert sorted(found.names[found.known]) == ["book", "soap"]
        assert overlap(found[found.known], before) > 0.5
    if not distance:
        assert live.boxes == photo.boxes
        np.testing.assert_allclose(live.scores, photo.scores, atol=1e-3)
