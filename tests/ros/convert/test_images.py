import os

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from ros_images import (
    BAYER,
    PLANAR,
    colour_forms,
    compressed_forms,
    grey_forms,
    mosaic,
    planar,
    raw,
)

from recall_core import InvalidInputError
from recall_ros.convert.images import from_rgb, is_depth, to_metres, to_rgb

ORDERS = ["rgb", "bgr", "rgba", "bgra", "mono", *(f"bayer_{pattern}" for pattern in BAYER)]
ENCODINGS = [f"{order}{bits}" for order in ORDERS for bits in (8, 16)]
ENCODINGS += ["yuv422", "yuv422_yuy2", "uyvy", "yuyv", *PLANAR, "8UC1", "8UC3", "8UC4", "16UC3"]


@pytest.fixture
def picture(photos):
    return photos["book"].asked[0][:200]


def error(message, picture):
    return np.abs(to_rgb(message).astype(int) - picture).mean()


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


def test_every_colour_form_gives_the_picture(picture):
    for name, message in (colour_forms(picture) | compressed_forms(picture)).items():
        assert error(message, picture) < 4, name
        assert not is_depth(message)


@pytest.mark.parametrize("encoding", PLANAR)
def test_planes_give_the_picture_however_a_driver_lays_them_out(picture, encoding):
    tight = planar(picture, encoding)
    assert error(tight, picture) < (1 if encoding == "nv24" else 4)
    no_step, all_in_step, spare_bytes = (planar(picture, encoding, pad) for pad in (0, 32, 32))
    no_step.step = 0
    all_in_step.step = len(all_in_step.data) // all_in_step.height
    spare_bytes.data.extend(bytes(1000))
    filled = [planar(picture, encoding, 32, spare_rows) for spare_rows in (0, 8, 24, 56)]
    for message in (no_step, all_in_step, spare_bytes, *filled):
        np.testing.assert_equal(to_rgb(message), to_rgb(tight))


@given(st.sampled_from(PLANAR), *[st.integers(1, 9)] * 2, st.tuples(*[st.integers(0, 255)] * 3))
def test_planes_of_any_size_keep_any_colour(encoding, height, width, colour):
    plain = np.full((height, width, 3), colour, np.uint8)
    np.testing.assert_allclose(to_rgb(planar(plain, encoding)), plain.astype(int), atol=2)


@pytest.mark.parametrize("encoding", PLANAR)
def test_a_missing_chroma_plane_is_refused(picture, encoding):
    with pytest.raises(InvalidInputError, match="chroma plane must follow"):
        to_rgb(raw(picture[..., 0], encoding))


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("kind", ["<u2", ">u2"])
def test_a_sensor_that_fills_only_the_low_bits_gives_the_picture(picture, bits, kind):
    deep = picture.astype(np.uint16) << (bits - 8)
    alpha = np.full_like(deep[..., 0], 65535)
    assert error(raw(deep.astype(kind), "rgb16", 3), picture) < 1
    assert error(raw(np.dstack([deep[..., ::-1], alpha]).astype(kind), "bgra16"), picture) < 1
    assert error(raw(deep[..., 1].astype(kind), "mono16"), picture[..., 1:2]) < 1
    for pattern in BAYER:
        assert error(raw(mosaic(deep, pattern).astype(kind), f"bayer_{pattern}16"), picture) < 4


def test_a_dark_picture_that_was_widened_stays_dark(picture):
    for factor in (256, 257):
        assert error(raw(np.uint16(picture // 8) * factor, "rgb16"), picture // 8) == 0


def test_opencvs_types_are_bgr_where_they_are_plainly_pictures(picture):
    bgr = picture[..., ::-1]
    forms = {"8UC3": bgr, "16UC3": np.uint16(bgr) * 257, "16SC3": np.int16(bgr)}
    forms |= {"32SC3": np.int32(bgr), "32FC3": np.float32(bgr / 255), "64FC3": np.float64(bgr)}
    for encoding, pixels in forms.items():
        assert error(raw(pixels, encoding), picture) == 0, encoding
        with_alpha = np.dstack([pixels, np.zeros_like(pixels[..., 0])])
        assert error(raw(with_alpha, encoding.replace("C3", "C4")), picture) == 0, encoding


@pytest.mark.parametrize(
    ("encoding", "pixels", "said"),
    [
        ("16UC1", np.uint16([[900]]), "depth_topic"),
        ("32FC1", np.float32([[0.9]]), "depth_topic"),
        ("8UC2", np.uint8([[[1, 2]]]), "uyvy or yuyv"),
        ("8SC3", np.int8([[[1, 2, 3]]]), "signed bytes"),
        ("32FC3", np.float32([[[-0.2, 0.1, 0.9]]]), "from -0.2 to 0.9 are no picture"),
        ("32FC3", np.float32([[[0.2, 0.1, 1.9]]]), "no picture"),
        ("32FC3", np.float32([[[0.2, 0.1, np.nan]]]), "no picture"),
        ("8UC5", np.uint8([[[1] * 5]]), "publish rgb8"),
    ],
)
def test_what_is_no_picture_is_refused_with_the_way_out(encoding, pixels, said):
    with pytest.raises(InvalidInputError, match=said):
        to_rgb(raw(pixels, encoding))


@pytest.mark.parametrize("order", ["rgba", "bgra"])
def test_alpha_counts_only_where_it_cuts_something_out(picture, order):
    def with_alpha(alpha):
        colour = picture if order == "rgba" else picture[..., ::-1]
        return raw(np.dstack([colour, np.full(picture.shape[:2], alpha, np.uint8)]), f"{order}8")

    for padding in (0, 1, 128, np.random.default_rng(0).integers(0, 256, picture.shape[:2])):
        assert error(with_alpha(padding), picture) == 0
    shown = np.arange(picture.shape[1]) > 60
    assert error(with_alpha(shown * 255), np.where(shown[:, None], picture, 124)) == 0


@settings(max_examples=400)
@given(st.sampled_from(ENCODINGS), *[st.integers(0, 6)] * 2, *[st.integers(0, 99)] * 2)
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
