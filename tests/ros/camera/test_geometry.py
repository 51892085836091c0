import itertools
import time

import numpy as np
import pytest
from probe import until
from rclpy.time import Time
from ros_images import millimetres
from sensor_msgs.msg import CameraInfo, Image, RegionOfInterest

from recall_ros.convert.images import from_rgb
from recall_ros.msg import TrackArray


def window_at(x, y):
    return CameraInfo(
        width=640,
        height=480,
        k=[600.0, 0.0, 320.0, 0.0, 600.0, 240.0, 0.0, 0.0, 1.0],
        p=[300.0, 0.0, 320.0, 0.0, 0.0, 300.0, 240.0, 0.0, 0.0, 0.0, 1.0, 0.0],
        roi=RegionOfInterest(x_offset=x, y_offset=y, width=320, height=240),
    )


def camera_before_a_wall(robot, image_topic):
    """A function that sends one frame, with its camera_info last, and gives its middle's place."""
    tracks, seconds = robot.probe.record(TrackArray, "tracks"), itertools.count(1)
    inputs = (Image, image_topic), (Image, "depth"), (CameraInfo, "camera_info")
    publishers = [robot.probe.publisher(*each) for each in inputs]

    def place(info, frame_ids=("eye", "/eye", "")):
        stamp = Time(seconds=next(seconds)).to_msg()
        image, depth = np.zeros((240, 320, 3), np.uint8), np.full((240, 320), 0.6)
        messages = from_rgb(image), millimetres(depth), info
        for publisher, message, frame_id in zip(publishers, messages, frame_ids, strict=True):
            message.header.stamp, message.header.frame_id = stamp, frame_id
            publisher.publish(message)
            time.sleep(0.03)
        until(lambda: tracks and tracks[-1].header.stamp == stamp, "the frame's tracks")
        region = tracks[-1].tracks[0].region
        return region.has_position and (region.position.x, region.position.y, region.position.z)

    until(lambda: place(window_at(0, 0)), "a position")
    return place


def test_each_frame_is_placed_by_its_own_window_and_what_does_not_fit_is_said(running):
    with running(["camera"], image_topic="image_rect", rectification="raw") as robot:
        place = camera_before_a_wall(robot, "image_rect")
        assert place(window_at(320, 240)) == pytest.approx((0.16, 0.12, 0.6), abs=0.002)
        assert place(window_at(0, 240)) == pytest.approx((-0.16, 0.12, 0.6), abs=0.002)
        assert "frame_id" not in robot.graph.log()

        strangers = "eye", "depth_eye", "other_eye"
        assert robot.set("camera", check_depth_frame=False).successful
        assert place(window_at(0, 0), strangers) and "frame_id" not in robot.graph.log()
        robot.set("camera", check_depth_frame=True)
        assert place(window_at(0, 0), strangers)
        for said in ("depth has the frame_id depth_eye", "info has the frame_id other_eye"):
            assert said in robot.graph.log()

        unknown = window_at(0, 0)
        unknown.distortion_model, unknown.d = "omni", [0.9]
        assert not place(unknown)
        assert "no positions: camera_info's distortion_model 'omni'" in robot.graph.log()


def test_a_topic_named_image_rect_goes_by_p(running):
    with running(["camera"], image_topic="image_rect_color") as robot:
        place = camera_before_a_wall(robot, "image_rect_color")
        assert place(window_at(320, 120)) == pytest.approx((0.32, 0, 0.6), abs=0.002)
