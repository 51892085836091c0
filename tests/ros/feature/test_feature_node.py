import itertools
from pathlib import Path

import pytest
from probe import until

from recall_core.geometry.boxes import Box
from recall_ros.convert import messages
from recall_ros.convert.images import from_rgb
from recall_ros.msg import Crop, CropArray


def test_it_takes_up_the_backbone_of_a_learner_that_comes_later(running, photos):
    with running(["feature", "classifier"]) as robot:
        assert "resnet50-s34" in robot.status("feature", "running").backbone
        robot.graph.parameters["backbone"] = "dinov2-small"
        robot.graph.start(["learner"])
        until(lambda: "dinov2-small runs on" in robot.graph.log("feature"), "the other backbone")
        robot.knows(photos, "book", "tray")
        assert robot.status("feature", "running").precision in ("fp32", "fp16")


def test_every_object_keeps_its_label_when_the_backbone_has_time_for_one(running, photos):
    names = list(photos)[:4]
    with running(["feature", "learner", "classifier"], frame_budget=0.001) as robot:
        robot.knows(photos, *names)
        for order, _ in itertools.product([names, names[::-1]], range(3)):
            crops = [
                Crop(
                    region=messages.region(Box(0, 0, 9, 9), n),
                    image=from_rgb(photos[name].asked[0]),
                )
                for n, name in enumerate(order, 1)
            ]
            labels = robot.probe.labels_of(CropArray(crops=crops), topic="crops").labels
            assert [label.name for label in labels] == order
        assert int(robot.status("feature", "running").repeated_crops) > 0


@pytest.mark.parametrize("users_own", [False, True])
def test_the_camera_has_shared_memory_for_whole_frames(running, monkeypatch, users_own):
    if users_own:
        monkeypatch.setenv("FASTDDS_BUILTIN_TRANSPORTS", "DEFAULT")
    before = set(Path("/dev/shm").iterdir())
    with running(["camera"]) as robot:
        robot.status("camera")
        large = [f for f in set(Path("/dev/shm").iterdir()) - before if f.stat().st_size > 2**24]
        assert len(large) == (0 if users_own else 1)
    assert not any(file.exists() for file in large)
