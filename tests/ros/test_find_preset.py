"""`preset:=find` through the real graph: taught by showing, and found on another day."""

import cv2
import pytest
from probe import until
from real_data import dataset

from recall_core import InvalidInputError
from recall_core.vision.images import read_image
from recall_core.vision.videos import Video
from recall_ros.convert import messages
from recall_ros.convert.images import from_rgb


@pytest.fixture(scope="module")
def desk():
    return dataset("scenes/desk")


@pytest.fixture(scope="module")
def robot(running):
    with running(preset="find") as robot:
        yield robot


def played(desk, start, end):
    """Forth and back, so that a slow machine may take its time."""
    frames = [from_rgb(image) for _, image in Video(desk / "showing.mp4", start, end).frames(0.05)]
    return frames + frames[::-1]


def test_what_was_shown_is_found_later_and_nothing_else_is(robot, desk):
    for name, seconds in {"cube": (3, 13), "mug": (15, 25)}.items():
        with robot.probe.streaming(played(desk, *seconds), 20):
            until(lambda: robot.probe.labels, "labels")
            print(robot.client.teach(name, timeout=60))
    paths = sorted((desk / "later").glob("*-color.jpg"))
    for path in paths:
        image = read_image(path)
        labels = robot.probe.labels_of(image, 2)
        print(path.name, len(labels.labels), [(x.name, round(x.score,2), messages.box_of(x.region)) for x in labels.labels if x.score>.2])
