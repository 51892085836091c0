"""What every finder promises."""

from copy import deepcopy
from dataclasses import astuple

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import table_with
from stages import Reader

from recall_core.geometry.boxes import Box
from recall_core.geometry.camera import Intrinsics
from recall_core.geometry.frame import Frame
from recall_core.perception.finders.registry import FINDERS


@pytest.fixture(
    scope="module",
    params=[pytest.param(m, marks=[pytest.mark.weights] * (m == "objects")) for m in FINDERS],
)
def mode(request):
    return request.param


@pytest.fixture(scope="module")
def new_reader(request, mode):
    """All share one network."""
    return lambda: Reader(request.getfixturevalue("finder") if mode == "objects" else None)


@pytest.fixture
def frame(photos):
    frame, boxes = table_with(
        (photos["book"].asked[0], 30, 0.9), (photos["soap"].asked[0], 200, 0.7)
    )
    return Frame(frame.image, frame.depth, frame.camera, boxes)


@settings(max_examples=10)
@given(st.integers(1, 90), st.integers(1, 90), st.integers(0, 99))
def test_any_frame_gives_regions_inside_the_image(mode, new_reader, height, width, seed):
    random, reader = np.random.default_rng(seed), new_reader()
    for _ in range(2):
        image = random.integers(0, 256, (height, width, 3), np.uint8)
        coarse = random.choice(np.float32([0, 0.3, 0.31, 1.0]), (4, 4))
        depth = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_NEAREST)
        boxes = [Box(*random.integers(-20, 70, 4).tolist()) for _ in range(3)]
        found = reader.read(Frame(image, depth, Intrinsics.typical(width, height), boxes), mode)
        assert len(set(found.ids)) == len(found)
        for row, box in enumerate(found.boxes):
            assert box.intersection(Box.whole(image)) == box
            rows, columns, _ = reader.crop(found[[row]]).shape
            assert rows == columns > 0


def test_a_still_scene_keeps_its_boxes_and_ids_and_the_frame_is_not_changed(
    mode, new_reader, frame
):
    before, reader = deepcopy(frame), new_reader()
    first, second = (reader.read(frame, mode) for _ in range(2))
    assert first and not reader.camera.problems
    assert (first.boxes, first.ids.tolist()) == (second.boxes, second.ids.tolist())
    np.testing.assert_equal(astuple(frame), astuple(before))


def test_a_limit_keeps_the_best_and_counts_the_rest(mode, new_reader, frame):
    reader = new_reader()
    whole = reader.read(frame, mode, max_objects=64)
    assert reader.camera.over_limit == 0
    assert reader.read(frame, mode, max_objects=1).boxes[0] == whole.boxes[0]
    assert reader.camera.over_limit == (~whole.parts).sum() - 1


def test_it_works_with_only_what_it_says_it_needs(mode, new_reader, frame):
    bare = Frame(frame.image, **{need: getattr(frame, need) for need in FINDERS[mode].needs})
    reader = new_reader()
    assert reader.read(bare, mode)
    assert not any("needs" in problem for problem in reader.camera.problems)
