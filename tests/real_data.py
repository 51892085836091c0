"""The real images that cannot ship with the project. docs/results.md says where to get them."""

import json
import os
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest

from recall_core.geometry.boxes import Box
from recall_core.geometry.camera import Intrinsics
from recall_core.geometry.frame import Frame
from recall_core.media.images import read_image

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


def osd(name):
    """A frame of objects on a table, and their boxes."""
    folder = dataset("scenes/osd")
    depth, labels = (
        cv2.imread(str(folder / f"{name}-{kind}.png"), -1) for kind in ("depth", "label")
    )
    camera = Intrinsics(525.0, 525.0, 319.5, 239.5, 640, 480)
    frame = Frame(read_image(folder / f"{name}-color.jpg"), depth * np.float32(0.001), camera)
    return frame, [Box.of_mask(labels == number) for number in np.unique(labels)[1:]]
