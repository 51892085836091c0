"""Teaching among more objects than the backbone has time for."""

import numpy as np
import pytest

from recall_core.geometry.boxes import Box
from recall_ros.convert import messages
from recall_ros.convert.images import from_rgb
from recall_ros.msg import Crop, CropArray, FeatureArray

NAMES = ["book", "tray", "soap", "spoons"]


@pytest.fixture(scope="module")
def robot(running):
    with running(["feature", "learner"], frame_budget=0.001) as robot:
        yield robot


def frame(photos, shift):
    crops = [
        Crop(
            region=messages.region(Box(0, 0, 9, 9), track),
            image=from_rgb(np.roll(photos[name].asked[0], shift, axis=1)),
        )
        for track, name in enumerate(NAMES, 1)
    ]
    return CropArray(crops=crops, tracked=True)


def test_the_taught_track_goes_first_and_no_repeat_counts_as_a_view(robot, photos):
    described = robot.probe.record(FeatureArray, "features")
    with robot.probe.streaming([frame(photos, n) for n in range(100)], rate=5, topic="crops"):
        learned = robot.client.teach("soap", views=12, track_id=3, timeout=60)
    rows = np.array([np.reshape(each.values, (4, -1))[2] for each in described.copy()])
    assert learned.views_seen == 12
    assert len(np.unique(rows, axis=0)) >= 11  # one view may have been asked for


def test_a_still_image_of_several_objects_teaches(robot, photos):
    with robot.probe.streaming([frame(photos, 0)], rate=5, topic="crops"):
        learned = robot.client.teach("tray", views=6, track_id=2, timeout=60)
    assert (learned.views_seen, learned.views_kept) == (6, 1)
