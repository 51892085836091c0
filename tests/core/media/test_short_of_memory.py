"""A sound file that does not fit into memory is not called corrupt, nor read in part."""

import json
import subprocess
import sys

import numpy as np
from phone_files import upright_photo, upright_video
from PIL import Image, features

# Each file is read with ever more room, until it gives what it gives with no limit.
PROGRAM = """
import json, resource, sys, zlib
from pathlib import Path
import cv2
from recall_core.errors import RecallError
from recall_core.media.images import read_stills
from recall_core.media.videos import Video, is_video

def outcome(path):
    try:
        images = (i for _, i in Video(path).frames(0)) if is_video(path) else read_stills(path)
        return [zlib.crc32(image) for image in images]
    except RecallError as error:
        return str(error)

cv2.setNumThreads(1)
soft, hard = resource.getrlimit(resource.RLIMIT_AS)
told = {}
for path in map(Path, sys.argv[1:]):
    right, told[path.name] = outcome(path), []
    for megabytes in range(1, 400, 3):
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (megabytes << 20), hard))
        got = outcome(path)
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))
        if got == right:
            break
        told[path.name].append(got)
print(json.dumps(told))
"""


def test_every_kind_of_photo_and_video_says_so(tmp_path):
    pixels = np.uint8(np.indices((1200, 1600, 3)).sum(axis=0) // 12)
    image, turned = Image.fromarray(pixels), Image.Exif()
    turned[0x0112] = 6
    for suffix in ["jpg", "tif", "bmp", "ppm", "jp2", "webp"] + ["avif"] * features.check("avif"):
        image.save(tmp_path / f"a.{suffix}", speed=10, method=0)
    image.convert("L").save(tmp_path / "a.gif")
    image.convert("RGBA").save(tmp_path / "turned.png", exif=turned, compress_level=1)
    image.save(tmp_path / "progressive.jpg", progressive=True)
    (tmp_path / "turned.jpg").write_bytes(upright_photo(pixels))
    (tmp_path / "a.mov").write_bytes(upright_video([pixels] * 3))
    files = sorted(tmp_path.iterdir())
    # Or what one attempt has freed would stay at hand for the next.
    command = ["env", "MALLOC_MMAP_THRESHOLD_=65536", "MALLOC_ARENA_MAX=1", sys.executable]
    told = json.loads(subprocess.check_output([*command, "-c", PROGRAM, *files]))
    for path in files:
        [said] = set(map(str, told[path.name]))
        assert said.startswith(f"cannot read {path}: there is not enough memory")
