"""The real images that cannot ship with the project. docs/results.md says where to get them."""

import json
import os
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest

from recall_core.vision.frame import Frame
from recall_core.vision.geometry import Intrinsics
from recall_core.vision.images import read_image

DATA = Path(os.environ.get("RECALL_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


def dataset(name):
    if not (DATA / name).is_dir():
        pytest.skip(f"needs the {name} images in RECALL_TEST_DATA")
    return DATA / name


@cache
def scene(name):
    folder = dataset(f"scenes/{name}")
    camera = json.loads((folder / "camera.json").read_text())
    unit = np.float32(camera.pop("depth_scale_m"))
    pairs = zip(sorted(folder.glob("*-color.png")), sorted(folder.glob("*-depth.png")), strict=True)
    return [
        Frame(read_image(rgb), cv2.imread(str(depth), -1) * unit, Intrinsics(**camera))
        for rgb, depth in pairs
    ]
