"""Finding, following and naming objects in recorded RGB-D frames. The boxes are model-labelled."""

from dataclasses import replace

import pytest
from real_data import scene

from recall_core import Recognizer
from recall_core.geometry.boxes import Box
from recall_core.live.scene import SceneReader

# Per frame, the objects that touch no other, and the drill of frame 5, which touches a clamp.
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
        "drill": Box(252, 122, 175, 220),
    },
]
# The centre of the tissue box in each shelf frame.
TISSUES = [
    (410, 320), (365, 320), (280, 320), (218, 320), (160, 320),
    (160, 272), (222, 272), (285, 272), (350, 268), (415, 268),
    (412, 220), (350, 220), (285, 222), (222, 222), (165, 222),
]  # fmt: skip


@pytest.fixture(scope="module")
def found():
    return [SceneReader().read(frame, "tabletop").detections for frame in scene("ycb_posecnn")]


def best(sightings, box):
    return max(sightings, key=lambda seen: seen.box.overlap(box))


def test_tabletop_boxes_the_objects_that_stand_apart(found):
    for sightings, objects in zip(found, YCB, strict=True):
        assert len(sightings) <= len(objects) + 2
        for name, box in objects.items():
            seen = best(sightings, box)
            with_clamp = objects is YCB[4] and name == "drill"
            assert seen.box.overlap(box) > (0.5 if with_clamp else 0.6), name
            assert 0.7 < seen.position[2] < 1.2, name


@pytest.mark.weights
def test_the_drill_and_the_mustard_are_named_where_they_recur(found, tmp_path):
    recognizer = Recognizer.open(tmp_path)
    for name in ("drill", "mustard"):
        recognizer.teach({name: [best(found[0], YCB[0][name]).crop]})
    mistaken = []
    for sightings, objects in zip(found[1:], YCB[1:], strict=True):
        guesses = recognizer.classify(best(sightings, box).crop for box in objects.values())
        for name, guess in zip(objects, guesses, strict=True):
            if name in recognizer.categories:
                assert (guess.label, guess.known) == (name, True)
            elif guess.known:
                mistaken.append(name)
    assert set(mistaken) <= {"bleach", "pitcher"}  # of about the mustard bottle's shape


def test_the_free_standing_box_keeps_its_track_while_the_camera_moves():
    reader, ids = SceneReader(), set()
    for frame, centre in zip(scene("apc_shelf"), TISSUES, strict=True):
        box = Box.around(*centre, 125, 135)
        seen = best(reader.read(frame, "tabletop").detections, box)
        assert seen.box.overlap(box) > 0.35  # its reflection in the shelf gets boxed with it
        ids.add(seen.track_id)
    assert len(ids) == 1


def test_a_detectors_boxes_keep_their_tracks_in_any_order():
    reader, ids = SceneReader(), set()
    for number, (frame, (x, y)) in enumerate(zip(scene("apc_shelf"), TISSUES, strict=True)):
        boxes = [Box.around(x, y, 125, 135), Box.around(x + 115, y + 120, 150, 100)]
        order = -1 if number % 2 else 1
        found = reader.read(replace(frame, boxes=boxes[::order]), "boxes").detections
        ids.add(tuple(seen.track_id for seen in found[::order]))
    assert len(ids) == 1
