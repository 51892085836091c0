"""Transparency, orientation and colour profiles, in each format that has them."""

import io
import shutil
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms, features

from recall_core.errors import InvalidInputError
from recall_core.media.images import decode_image, find_categories, read_image

FIXTURES = Path(__file__).parents[2] / "fixtures" / "photos"
# What the HEIC files show when upright. Pillow cannot write that format.
QUARTERS = np.uint8([[[200, 60, 40], [60, 170, 80]], [[50, 70, 190], [220, 200, 90]]])
UPRIGHT = QUARTERS.repeat(48, 0).repeat(32, 1)
SHOWN = np.broadcast_to(np.arange(64) >= 16, (96, 64))
XYZ_OF_P3 = [[0.5151, 0.2412, -0.0011], [0.2920, 0.6922, 0.0419], [0.1571, 0.0666, 0.7841]]
QUARTERS_IN_P3 = np.uint8([[[185, 71, 50], [93, 168, 90]], [[54, 69, 183], [217, 201, 107]]])


def saved(image, kind, **how):
    image = image if isinstance(image, Image.Image) else Image.fromarray(image)
    image.save(file := io.BytesIO(), kind, **how)
    return file.getvalue()


def png_16(samples, colour_type, *chunks):
    """Neither Pillow nor OpenCV writes every kind."""
    header = struct.pack(">IIBBBBB", samples.shape[1], len(samples), 16, colour_type, 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in samples)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (b"IHDR" + header, *chunks, b"IDAT" + zlib.compress(rows), b"IEND")
    )


def display_p3():
    """sRGB's profile, with P3's primaries and name."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    for tag, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), XYZ_OF_P3, strict=True):
        [start] = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, start + 8, *(round(65536 * part) for part in xyz))
    return bytes(profile).replace("sRGB".encode("utf-16-be"), "P3  ".encode("utf-16-be"))


def transparent_forms(hidden):
    rgb = np.where(SHOWN[..., None], UPRIGHT, np.uint8(hidden))
    alpha, grey = SHOWN * np.uint8(255), rgb[..., 1]
    rgba, indexed = np.dstack([rgb, alpha]), Image.fromarray(rgb).quantize()
    clear, deep, key = indexed.getpixel((0, 0)), np.uint16(rgba) * 257, hidden * 257
    twelve_bits = np.where(SHOWN[..., None], deep // [16, 16, 16, 1], deep)
    return {
        "RGBA PNG": saved(rgba, "png"),
        "palette PNG": saved(indexed, "png", transparency=clear),
        "palette PNG with alphas": saved(Image.fromarray(rgba).quantize(), "png"),
        "keyed PNG": saved(rgb, "png", transparency=(hidden,) * 3),
        "16-bit PNG": png_16(deep, 6),
        "12-bit PNG": png_16(twelve_bits, 6),
        "keyed 16-bit PNG": png_16(deep[..., :3], 2, b"tRNS" + struct.pack(">3H", *[key] * 3)),
        "WebP": saved(rgba, "webp", lossless=True, exact=True),
        "GIF": saved(indexed, "gif", transparency=clear),
        "TIFF": saved(rgba, "tiff"),
        "16-bit TIFF": cv2.imencode(".tiff", deep[..., [2, 1, 0, 3]])[1].tobytes(),
        "grey PNG": saved(np.dstack([grey, alpha]), "png"),
        "grey TIFF": saved(np.dstack([grey, alpha]), "tiff"),
        "grey keyed PNG": saved(grey, "png", transparency=hidden),
        "grey 16-bit PNG": png_16(deep[..., [1, 3]], 4),
        "grey keyed 16-bit PNG": png_16(deep[..., 1], 0, b"tRNS" + struct.pack(">H", key)),
    }


@pytest.mark.parametrize("name", transparent_forms(0))
def test_what_is_transparent_is_the_grey_of_masked_objects(name):
    one, other = (decode_image(transparent_forms(hidden)[name]) for hidden in (3, 250))
    np.testing.assert_equal(one, other)
    colour = UPRIGHT[..., [1, 1, 1]] if "grey" in name else UPRIGHT
    np.testing.assert_equal(one, np.where(SHOWN[..., None], colour, 124))


def test_half_transparent_pixels_are_mixed_with_the_grey():
    ramp = np.dstack([np.full((1, 256, 3), 250), np.arange(256)[None]]).astype(np.uint8)
    got = decode_image(saved(ramp, "png"))[0, :, 0]
    np.testing.assert_allclose(got, np.linspace(124, 250, 256), atol=1)
    assert (decode_image(saved(ramp[:, :1], "png")) == 124).all()


@pytest.mark.parametrize("name", ["turned-p3.heic", "10-bit.heic", "transparent.heic"])
def test_a_heic_is_upright_and_in_its_colours(name, tmp_path):
    (tmp_path / "mug").mkdir()
    for suffix in (".HEIC", ".heif", ".jpg"):
        shutil.copy(FIXTURES / name, tmp_path / "mug" / f"IMG_1{suffix}")
    expected = np.where(SHOWN[..., None], UPRIGHT, 124) if "transparent" in name else UPRIGHT
    errors = [read_image(path) - np.int16(expected) for path in find_categories(tmp_path)["mug"]]
    assert len(errors) == 3 and np.abs(errors).mean() < 2
    with pytest.raises(InvalidInputError, match="corrupt"):
        decode_image((FIXTURES / name).read_bytes()[:-40])


@pytest.mark.parametrize("kind", ["jpeg", "png", "webp", "tiff", "avif"])
def test_orientation_and_profile_are_applied(kind):
    if kind == "avif" and "avif" not in features.get_supported():
        pytest.skip("this Pillow has no AVIF")
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = np.rot90(QUARTERS_IN_P3.repeat(48, 0).repeat(32, 1))
    quality = {} if kind == "tiff" else {"quality": 98}
    file = saved(stored, kind, exif=exif.tobytes(), icc_profile=display_p3(), **quality)
    np.testing.assert_allclose(decode_image(file)[24::48, 16::32], np.int16(QUARTERS), atol=3)


def test_a_16_bit_png_is_turned_upright_too():
    exif = Image.Exif()
    exif[0x0112] = 6
    file = png_16(np.uint16(np.rot90(UPRIGHT)) * 257, 2, b"eXIf" + exif.tobytes()[6:])
    np.testing.assert_equal(decode_image(file), UPRIGHT)


def test_broken_metadata_do_not_cost_the_picture():
    for how in ({"icc_profile": b"junk"}, {"exif": b"Exif\0\0junk"}):
        np.testing.assert_equal(decode_image(saved(UPRIGHT, "png", **how)), UPRIGHT)
    grey = UPRIGHT[..., 0]
    assert (decode_image(saved(grey, "png", icc_profile=display_p3()))[..., 1] == grey).all()
