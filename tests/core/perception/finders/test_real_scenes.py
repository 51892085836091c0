"""Finding, following and naming objects in recorded RGB-D frames. The boxes are model-labelled."""

from dataclasses import replace

import pytest
from real_data import scene
from stages import Reader, at, overlap

from recall_core import Recognizer
from recall_core.geometry.boxes import Box

# Per frame, the objects that touch no other. What touches is boxed as one.
YCB = [
    {
        "drill": Box(48, 253, 228, 116),
        "mustard": Box(320, 202, 80, 245),
        "banana": Box(136, 342, 132, 130),
        "crackers": Box(295, 125, 185, 215),
        "soup": Box(396, 245, 66, 135),
    },
    {"sugar": Box(198, 288, 138, 160), "scissors": Box(58, 322, 150, 62)},
    {
        "bowl": Box(332, 258, 204, 160),
        "soup": Box(180, 298, 98, 160),
        "spam": Box(155, 218, 130, 130),
    },
    {
        "pitcher": Box(240, 72, 206, 285),
        "mustard": Box(336, 240, 106, 210),
        "tuna": Box(228, 328, 94, 94),
    },
    {
        "sugar": Box(148, 313, 226, 130),
        "bleach": Box(104, 48, 122, 275),
    },
]
# The centre of the tissue box in each shelf frame.
TISSUES = [
    (410, 320), (365, 320), (280, 320), (218, 320), (160, 320),
    (160, 272), (222, 272), (285, 272), (350, 268), (415, 268),
    (412, 220), (350, 220), (285, 222), (222, 222), (165, 222),
]  # fmt: skip


@pytest.fixture(scope="module")
def read():
    """For each frame, its reader and its objects."""
    return [(reader := Reader(), reader.read(frame)) for frame in scene("ycb_posecnn")]


def test_tabletop_boxes_the_objects_that_stand_apart(read):
    for (_, found), objects in zip(read, YCB, strict=True):
        assert len(found) <= len(objects) + 2
        for name, box in objects.items():
            assert overlap(found, box) > 0.6, name
            assert 0.7 < at(found, box).positions[0, 2] < 1.2, name


@pytest.mark.weights
def test_what_was_taught_is_named_where_it_recurs_and_nothing_else_is(read, tmp_path):
    crops = [
        {name: reader.crop(at(found, box)) for name, box in objects.items()}
        for (reader, found), objects in zip(read, YCB, strict=True)
    ]
    recognizer = Recognizer.open(tmp_path, backbone="siglip2-base")
    for name in ("drill", "mustard"):
        recognizer.teach({name: [crops[0][name]]})
    for later in crops[1:]:
        guesses = zip(later, recognizer.classify(later.values()), strict=True)
        known = {name: guess.label for name, guess in guesses if guess.known}
        assert known == {name: name for name in later if name in recognizer.categories}


def test_the_free_standing_box_keeps_its_track_while_the_camera_moves():
    reader, ids = Reader(), set()
    for frame, centre in zip(scene("apc_shelf"), TISSUES, strict=True):
        found, box = reader.read(frame), Box.around(*centre, 125, 135)
        assert overlap(found, box) > 0.35  # its reflection in the shelf gets boxed with it
        ids.add(at(found, box).ids[0])
    assert len(ids) == 1


def test_a_detectors_boxes_keep_their_tracks_in_any_order():
    reader, ids = Reader(), set()
    for number, (frame, (x, y)) in enumerate(zip(scene("apc_shelf"), TISSUES, strict=True)):
        boxes = [Box.around(x, y, 125, 135), Box.around(x + 115, y + 120, 150, 100)]
        order = -1 if number % 2 else 1
        ids.add(tuple(reader.read(replace(frame, boxes=boxes[::order]), "boxes").ids[::order]))
    assert len(ids) == 1
