"""Cameras as they come: each case broke a similar product."""

import itertools
import time

import cv2
import numpy as np
import pytest
from builtin_interfaces.msg import Time
from made_up import table_with
from probe import until
from rclpy.qos import qos_profile_sensor_data
from ros_images import (
    PLANAR,
    camera_info,
    colour_forms,
    compressed_forms,
    grey_forms,
    millimetres,
    planar,
    raw,
    window_at,
)
from ros_transports import compressed_depth, stream
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_srvs.srv import SetBool

from recall_ros.convert.images import from_rgb, to_rgb
from recall_ros.convert.messages import tag_of


@pytest.fixture(scope="module")
def shared_robot(running, photos):
    with running(use_sim_time=True) as robot:  # with a clock that stands still, nothing may hang
        robot.knows(photos, "book", "tray", "soap")
        yield robot


@pytest.fixture
def robot(shared_robot):
    yield shared_robot
    shared_robot.probe.unplug()


@pytest.fixture
def book(photos):
    return photos["book"].asked[0]


def name_of(robot, image, **how):
    return robot.probe.labels_of(image, **how).labels[0].name


def test_every_raw_form_gets_the_same_label(robot, book):
    forms = colour_forms(book) | grey_forms(book) | {"padded": raw(book, "rgb8", 13)}
    forms |= {encoding: planar(book, encoding, 32) for encoding in PLANAR}
    assert {form: name_of(robot, forms[form]) for form in forms} == dict.fromkeys(forms, "book")


@pytest.mark.parametrize("topic", ["image", "image/compressed"])
def test_compressed_frames_need_no_setting(robot, book, topic):
    robot.probe.show(CompressedImage(format="jpeg", data=b"\xff\xd8 cut"), topic)
    robot.status("camera", "cannot decode 'jpeg'")
    for message in compressed_forms(book).values():
        assert name_of(robot, message, topic=topic) == "book"
    assert robot.graph.log("camera").count("cannot decode") == 1


def test_zstd_frames_need_no_setting(robot, book):
    assert name_of(robot, stream(planar(book, "nv21")), topic="image/zstd") == "book"


def test_compressed_depth_needs_no_setting(robot, book):
    frame, _ = table_with((book, 10, 1.0))
    depth = compressed_depth(np.full_like(frame.depth, 0.8), "rvl")
    beside = {"depth/compressedDepth": depth, "camera_info": camera_info(frame.camera)}

    def placed():
        region = robot.probe.labels_of(frame.image, **beside).labels[0].region
        return region.has_position and region.position

    assert until(placed, "a position").z == pytest.approx(0.8, abs=0.001)


@pytest.fixture
def rectified(robot):
    def listen_to(topic):
        robot.move("camera", "deactivate", "cleanup")
        assert robot.set("camera", image_topic=topic).successful
        robot.move("camera", "configure", "activate")

    listen_to("image_rect")
    yield robot
    listen_to("image")


def test_each_frame_is_placed_by_its_own_window_though_that_comes_last(rectified):
    probe, seconds = rectified.probe, itertools.count(1)
    inputs = (Image, "image_rect"), (Image, "depth"), (CameraInfo, "camera_info")
    publishers = [probe.publisher(*each) for each in inputs]

    def place(info):
        stamp = Time(sec=next(seconds))
        image, depth = np.zeros((240, 320, 3), np.uint8), np.full((240, 320), 0.6)
        messages = from_rgb(image), millimetres(depth), info
        for publisher, message in zip(publishers, messages, strict=True):
            message.header.stamp = stamp
            publisher.publish(message)
            time.sleep(0.03)
        until(lambda: probe.labels and probe.labels[-1].header.stamp == stamp, "the frame's labels")
        region = probe.labels[-1].labels[0].region
        return region.has_position and (region.position.x, region.position.y, region.position.z)

    until(lambda: place(window_at(0, 0)), "a position")
    assert place(window_at(320, 240)) == pytest.approx((0.32, 0.24, 0.6), abs=0.002)
    assert place(window_at(0, 240)) == pytest.approx((-0.32, 0.24, 0.6), abs=0.002)
    uncalibrated = window_at(0, 0)
    uncalibrated.p[0] = 1.0
    assert not place(uncalibrated)
    assert "no positions: camera_info has no focal length" in rectified.graph.log()


def test_bad_frames_get_one_warning_each_and_the_next_good_one_a_label(robot, book):
    short = Image(height=9, width=9, step=27, encoding="rgb8", data=b"12")
    for said, message in {"too few bytes": short, "encoding 'h265'": raw(book, "h265")}.items():
        with robot.probe.streaming([message], rate=30):
            robot.status("camera", said)
        assert robot.graph.log("camera").count(said) == 1
        assert name_of(robot, book) == "book"


def test_a_best_effort_camera(robot, book):
    robot.probe.publisher(Image, "image", qos_profile_sensor_data)
    assert name_of(robot, book) == "book"


def test_a_reliable_1080p_camera(robot, book):
    frame = np.pad(cv2.resize(book, (1080, 1080)), ((0, 0), (420, 420), (0, 0)))
    [label] = robot.probe.labels_of(frame).labels
    roi = label.region.roi
    assert (label.name, roi.x_offset, roi.width, roi.height) == ("book", 420, 1080, 1080)


def test_a_camera_faster_than_the_nodes_builds_no_backlog(robot, book):
    robot.probe.labels_of(book)
    for _ in range(200):
        last = robot.probe.show(from_rgb(book))
        time.sleep(0.003)
    waiting_from = len(robot.probe.labels)
    until(lambda: robot.probe.labels[-1].header.stamp == last.stamp, "the newest frame")
    # Counted in frames, not in seconds: one per place where a frame can be under way.
    assert len(robot.probe.labels) - waiting_from <= 6
    assert robot.status("feature").provider in ("cpu", "cuda", "tensorrt")


def test_labels_keep_the_images_header_and_age_by_simulated_time(robot, book):
    def aged():
        # Sent again and again, since the classifier may be the last to find the clock.
        robot.probe.publisher(Clock, "/clock").publish(Clock(clock=Time(sec=125)))
        return robot.status("classifier").label_age_s == "2.000"

    with robot.probe.streaming([book], stamp=Time(sec=123)):
        until(aged, "the label's age")
    header = robot.probe.labels[-1].header
    assert (header.stamp, header.frame_id) == (Time(sec=123), "camera")


def test_disabling_stops_the_labels(robot, book):
    robot.probe.labels_of(book)
    assert robot.probe.call(SetBool, "enable", data=False).success
    robot.probe.labels.clear()
    with robot.probe.streaming([book]):
        robot.status("camera", "disabled")
        robot.status("camera", "disabled")
        assert not robot.probe.labels
        robot.probe.call(SetBool, "enable", data=True)
        until(lambda: robot.probe.labels, "labels")


def test_a_silent_camera_is_reported(robot):
    assert robot.status("camera", f"no images from /{robot.namespace}/image").level == b"\x01"


def test_parameters_change_at_run_time_or_say_why_not(robot, book):
    assert robot.set("classifier", known_threshold=1).successful
    assert robot.set("camera", center_fraction=0.5).successful
    [label] = robot.probe.labels_of(book).labels
    assert (label.known, label.region.roi.width) == (False, 112)
    robot.set("classifier", known_threshold=0.5)
    robot.set("camera", center_fraction=1.0)
    assert robot.probe.labels_of(book).labels[0].known
    assert "one of center" in robot.set("camera", crop_mode="middle").reason
    assert "from 0 to 1" in robot.set("classifier", known_threshold=2).reason
    assert "unconfigured" in robot.set("learner", model_dir="elsewhere").reason


def test_the_overlay_shows_the_frame_with_its_box(robot, book):
    overlays = robot.probe.record(Image, "overlay", kept=5)
    with robot.probe.streaming([book]):
        drawn = to_rgb(until(lambda: overlays, "the overlay")[0])
    assert tuple(drawn[100, 0]) == tag_of(robot.probe.labels[-1].labels[0]).colour
    np.testing.assert_equal(drawn[50:200, 50:200], book[50:200, 50:200])
