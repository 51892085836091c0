import os

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from ros_images import colour_forms, compressed_forms, grey_forms, raw

from recall_core import InvalidInputError
from recall_ros.convert.images import COLOUR_ENCODINGS, from_rgb, to_metres, to_rgb


@example(3, 5, 1)
@given(st.integers(1, 9), st.integers(1, 9), st.integers(0, 7))
def test_padded_rows_give_the_same_pixels(height, width, padding):
    pixels = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    np.testing.assert_equal(to_rgb(raw(pixels, "rgb8", padding)), pixels)
    np.testing.assert_equal(to_rgb(from_rgb(pixels)), pixels)
    big_endian = (pixels.astype(np.uint16) * 256 + 128).astype(">u2")
    np.testing.assert_allclose(
        to_rgb(raw(big_endian, "rgb16", padding)), pixels.astype(int), atol=1
    )


def test_every_colour_form_gives_the_picture(photos):
    picture = photos["book"].asked[0]
    for name, message in (colour_forms(picture) | compressed_forms(picture)).items():
        assert np.abs(to_rgb(message).astype(int) - picture).mean() < 4, name


@given(
    st.sampled_from(sorted(COLOUR_ENCODINGS)), *[st.integers(0, 6)] * 2, *[st.integers(0, 99)] * 2
)
def test_any_header_gives_an_image_or_a_clear_error(encoding, height, width, step, size):
    message = raw(np.zeros((1, size + 1), np.uint8), encoding)
    message.height, message.width, message.step = height, width, step
    try:
        assert to_rgb(message).shape == (height, width, 3)
    except InvalidInputError as error:
        assert any(cause in str(error) for cause in ("too few bytes", "empty", "even width"))


def test_depth_is_metres_with_zero_for_no_reading():
    assert to_metres(raw(np.uint16([[1000, 0]]), "16UC1")).tolist() == [[1.0, 0.0]]
    floats = np.float32([[1.0, np.nan, np.inf, -np.inf]])
    assert to_metres(raw(floats, "32FC1", 3)).tolist() == [[1.0, 0.0, 0.0, 0.0]]


def test_our_conversions_agree_with_cv_bridge(photos):
    if not os.environ.get("RECALL_REQUIRE_STOCK_ROS"):
        pytest.importorskip("cv_bridge", reason="cv_bridge comes only with a stock ROS 2")
    from cv_bridge import CvBridge

    bridge, picture = CvBridge(), photos["book"].asked[0]
    for name, message in (colour_forms(picture) | grey_forms(picture)).items():
        theirs = bridge.imgmsg_to_cv2(message, "rgb8").astype(int)
        np.testing.assert_allclose(to_rgb(message), theirs, atol=1, err_msg=name)
    for message in compressed_forms(picture).values():
        np.testing.assert_equal(to_rgb(message), bridge.compressed_imgmsg_to_cv2(message, "rgb8"))
    np.testing.assert_equal(bridge.imgmsg_to_cv2(from_rgb(picture), "rgb8"), picture)
    np.testing.assert_equal(to_rgb(bridge.cv2_to_imgmsg(picture[..., ::-1].copy())), picture)
