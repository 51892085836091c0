"""`preset:=find` through the real graph: taught by showing, and found on another day."""

import time

import cv2
import numpy as np
import pytest
from probe import until
from real_data import dataset, osd
from ros_images import camera_info, millimetres

from recall_core import InvalidInputError
from recall_core.media.images import read_image
from recall_core.media.videos import Video
from recall_ros.convert import messages
from recall_ros.convert.images import from_rgb
from recall_ros.msg import ErrorCode
from recall_ros.srv import LearnNewCategories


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


def is_the_cube(label):
    """Model-labelled: the cube stays in this strip, alone among things of its size."""
    box = messages.box_of(label.region)
    return label.name == "cube" and 230 < box.centre[0] < 290 and 120 < box.width < 200


def known_in(robot, image):
    """Labels wait two seconds at most for the networks, so a busy machine is given more."""
    started = time.monotonic()
    while True:
        known = [label for label in robot.probe.labels_of(image, 2).labels if label.known]
        assert "mug" not in [label.name for label in known]
        # A box of the last picture stays until the finder has seen this one.
        waited = time.monotonic() - started
        if [*map(is_the_cube, known)] == [True] or waited > (40 if known else 15):
            return known


def test_what_was_shown_is_found_later_and_nothing_else_is(robot, desk):
    for name, seconds in {"cube": (4, 13), "mug": (17, 25)}.items():
        with robot.probe.streaming(played(desk, *seconds), 20):
            robot.probe.labels.clear()
            until(lambda: len(robot.probe.labels) > 10, "labels")
            robot.client.teach(name, views=16, timeout=180)
    missed = []
    for path in sorted((desk / "later").glob("*-color.jpg")):
        known = known_in(robot, read_image(path))
        assert [*map(is_the_cube, known)] in ([], [True]), f"{path.name}: {known}"
        missed += [] if known else [path.name]
    print("missed:", missed)
    assert len(missed) <= 49 - 45


def test_with_depth_a_goal_gets_a_pose_and_a_size_and_the_overflow_is_counted(robot):
    frame, (_, right) = osd("learn12")
    beside = {"depth": millimetres(frame.depth), "camera_info": camera_info(frame.camera)}
    with robot.probe.streaming([frame.image], 5, **beside):
        label = until(
            lambda: next(
                (
                    label
                    for label in robot.client.classify()
                    if label.region.has_position
                    and messages.box_of(label.region).overlap(right) > 0.7
                ),
                None,
            ),
            "the box",
        )
        robot.client.teach("muesli", track_id=label.region.track_id, views=5, timeout=60)
        found = robot.client.find("muesli", timeout=60)
        assert found.has_pose and found.has_size
        assert found.pose.pose.position.z == pytest.approx(
            np.median(frame.depth[right.scaled(0.4).slices]), abs=0.02
        )
        assert found.size.x == pytest.approx(
            right.width * found.pose.pose.position.z / 525, abs=0.02
        )
        assert robot.set("camera", max_objects=1).successful
        until(lambda: int(robot.status("camera").objects_over_limit) > 0, "the overflow")
        assert robot.set("camera", max_objects=12).successful


def test_two_like_objects_at_rest_are_refused_with_their_tracks(robot, photos):
    wall = np.full((480, 640, 3), 124, np.uint8)
    wall[160:320, 60:220] = wall[160:320, 420:580] = cv2.resize(photos["book"].asked[0], (160, 160))
    with robot.probe.streaming([wall]):
        robot.probe.labels.clear()
        until(lambda: len(robot.probe.labels) > 10, "labels")
        reply = robot.probe.call(
            LearnNewCategories, "learn_new_categories", names=["book"], timeout=60.0
        )
        tracks = [label.region.track_id for label in robot.client.classify()[:2]]
    assert reply.error_code == ErrorCode.UNCLEAR_OBJECT
    assert all(f" {track} (at " in reply.message for track in tracks)
    assert "book" not in robot.client.categories


def test_a_depth_mode_without_depth_does_not_teach_the_centre(robot, photos):
    assert robot.set("camera", crop_mode="tabletop").successful
    with robot.probe.streaming(photos["book"].taught):
        until(
            lambda: [label.region.track_id for label in robot.client.classify()] == [1],
            "the centre crop",
        )
        with pytest.raises(InvalidInputError, match="needs depth"):
            robot.client.teach("book", timeout=60)
