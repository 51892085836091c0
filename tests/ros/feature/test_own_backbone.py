"""A backbone of the user's own, in the graph."""

import numpy as np
from probe import until
from tiny_networks import exported_squares

from recall_core import Recognizer
from recall_ros.srv import TakeView


def test_the_nodes_find_the_folder_that_the_model_was_made_on(running, exported, photos, tmp_path):
    Recognizer.open(tmp_path / "model", backbone=exported).teach({"book": photos["book"].taught})
    with running(model_dir=tmp_path / "model") as robot:
        until(lambda: "squares" in robot.graph.log("feature"), "the model's backbone", 20)
        assert robot.probe.labels_of(photos["book"].asked[0]).labels[0].name == "book"


def test_a_wide_backbone_gets_crops_and_photos_at_its_own_size(running, tmp_path, own_cache):
    wide = exported_squares(tmp_path / "wide", 384)
    noise = np.random.default_rng(0).integers(0, 256, (480, 480, 3), np.uint8)
    with running(backbone=wide) as robot:
        robot.probe.labels_of(noise)
        assert robot.probe.call(TakeView, "take_view", track_id=1).crop.width == 384
        [label] = robot.client.classify([noise])
        assert label.region.roi.width == 384
