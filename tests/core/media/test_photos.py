"""Photos and folders as people keep them."""

import os
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from recall_core.errors import LimitError
from recall_core.media import fonts
from recall_core.media.images import checked_images, find_categories, read_image, read_images

UNDER_A_CAP = """
import resource, sys
from pathlib import Path
import psutil
from recall_core.media.images import read_images

resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 100_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
assert not list(read_images(sorted(Path(sys.argv[1]).iterdir())))
"""


@pytest.fixture
def photo(photos):
    return photos["book"].asked[0][:160]


def turned(image, path):
    exif = Image.Exif()
    exif[0x0112] = 6
    image.rotate(90, expand=True).save(path, exif=exif, quality=95)


def with_a_video(image, path):
    with Path(path).open("wb") as file:
        image.save(file, "jpeg", quality=95)
        file.write(b"ftypmp42" * 100)


FORMS = {
    "upper.JPEG": lambda image, path: image.save(path, quality=95),
    "progressive.jpg": lambda image, path: image.save(path, quality=95, progressive=True),
    "alpha.png": lambda image, path: image.convert("RGBA").save(path),
    "palette.png": lambda image, path: image.quantize().save(path),
    "16 bits.png": lambda image, path: cv2.imwrite(path, np.uint16(image)[..., ::-1] * 257),
    "16 bits.tif": lambda image, path: cv2.imwrite(path, np.uint16(image)[..., ::-1] * 257),
    "16 bits.ppm": lambda image, path: cv2.imwrite(path, np.uint16(image)[..., ::-1] * 257),
    "16 bits.jp2": lambda image, path: cv2.imwrite(path, np.uint16(image)[..., ::-1] * 257),
    "12 bits.tif": lambda image, path: cv2.imwrite(path, np.uint16(image)[..., ::-1] * 16),
    "padded.bmp": lambda image, path: cv2.imwrite(
        path, np.pad(np.array(image)[..., ::-1], ((0, 0), (0, 0), (0, 1)))
    ),
    "cmyk.jpg": lambda image, path: image.convert("CMYK").save(path, quality=95),
    "cmyk.tiff": lambda image, path: image.convert("CMYK").save(path),
    "写真 1.webp": lambda image, path: image.save(path, quality=95),
    "really a png.jpg": lambda image, path: image.save(path, "png"),
    "phone.jpg": turned,
    "motion photo.jpg": with_a_video,
    "grey.jpg": lambda image, path: image.convert("L").save(path, quality=95),
    "grey 16.png": lambda image, path: cv2.imwrite(path, np.uint16(image.convert("L")) * 257),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_same_picture(photo, tmp_path, name):
    image = Image.fromarray(photo)
    FORMS[name](image, str(tmp_path / name))
    expected = np.array(image.convert("L").convert("RGB") if "grey" in name else image, int)
    assert np.abs(read_image(tmp_path / name) - expected).mean() < 3


def test_48_megapixels_are_read_and_look_like_the_small_photo(photo, tmp_path, engine):
    cv2.imwrite(str(tmp_path / "large.jpg"), cv2.resize(photo[..., ::-1], (8000, 6000)))
    large, small = engine.extract([read_image(tmp_path / "large.jpg"), photo])
    assert large @ small / np.linalg.norm(large) / np.linalg.norm(small) > 0.9


def test_each_file_that_cannot_be_read_is_named(photo, tmp_path, caplog):
    (folder := tmp_path / "mug").mkdir()
    for suffix in ("jpg", "png", "webp"):
        Image.fromarray(photo).save(whole := folder / f"whole.{suffix}")
        (folder / f"cut.{suffix}").write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    (folder / "empty.jpg").touch()
    (folder / "gone.jpg").symlink_to("nowhere")
    for name in ("IMG_1.HEIC", "raw.CR2", "Thumbs.db", ".DS_Store", "._whole.jpg"):
        (folder / name).write_bytes(b"\0\0\0\x18ftypheic")
    read = [path.stem for path, _ in read_images(find_categories(tmp_path)["mug"])]
    assert read == ["whole"] * 3
    named = ["IMG_1.HEIC", "cut.jpg", "cut.png", "cut.webp", "empty.jpg", "gone.jpg", "raw.CR2"]
    assert all(name in line for name, line in zip(named, caplog.messages, strict=True))


def test_folders_of_one_name_are_one_category_and_links_do_not_loop(tmp_path):
    for name in ("Äpfel", "A\u0308pfel "):
        (tmp_path / name).mkdir()
        (tmp_path / name / "1.jpg").touch()
        (tmp_path / name / "up").symlink_to("..")
        (tmp_path / name / "here").symlink_to(".")
    assert {name: len(paths) for name, paths in find_categories(tmp_path).items()} == {"Äpfel": 2}


def test_images_past_the_limits_are_refused_under_a_cap_on_memory(tmp_path):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    for side in (12_000, 30_000):
        header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0))
        rows = chunk(b"IDAT" + zlib.compress(bytes((side // 8 + 1) * side), 1))
        (tmp_path / f"{side}.png").write_bytes(
            b"\x89PNG\r\n\x1a\n" + header + rows + chunk(b"IEND")
        )
    (tmp_path / "endless.jpg").touch()
    os.truncate(tmp_path / "endless.jpg", 10**10)
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP, tmp_path], capture_output=True)
    assert done.returncode == 0, done.stderr
    said = [b"not 12000 x 12000", b"128000000 pixels", b"may have 1000000000 bytes"]
    assert all(words in line for words, line in zip(said, done.stderr.splitlines(), strict=True))
    with pytest.raises(LimitError):
        list(checked_images([np.broadcast_to(np.uint8(0), (12_000, 12_000, 3))]))


def test_the_overlay_finds_a_font_for_another_script():
    installed = subprocess.run("fc-list :lang=zh-cn", shell=True, capture_output=True).stdout
    if not installed:
        pytest.skip("needs fontconfig and a Chinese font, such as fonts-wqy-microhei")
    text, font = fonts.legible("#1 杯子", "DejaVuSans.ttf", 16)
    assert text == "#1 杯子"
    assert bytes(font.getmask("杯")) != bytes(font.getmask("子"))


def test_a_letter_that_no_font_has_is_spelled_out():
    assert fonts.legible("<b> \U0010fff0", "DejaVuSans.ttf", 16)[0] == "<b> \\U0010fff0"
