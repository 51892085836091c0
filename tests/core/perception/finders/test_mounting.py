"""The same objects, however the camera is mounted and whatever its lens."""

import numpy as np
import pytest
from made_up import table_with
from real_data import osd, scene
from rendered import FLOOR, TABLE, WALL, block, depth_of, looking

from recall_core.geometry.boxes import Box
from recall_core.geometry.camera import Intrinsics
from recall_core.geometry.frame import Frame
from recall_core.geometry.lens import Lens
from recall_core.geometry.pieces import Pieces
from recall_core.perception.finders.base import FinderSettings
from recall_core.perception.finders.registry import FINDERS

PINHOLE = Intrinsics(260, 260, 159.5, 119.5, 320, 240)
THINGS = [block(-0.15, 0.55), block(0.0, 0.65, 0.06, 0.2), block(0.16, 0.5, 0.1, 0.06)]
STOOL = (-0.24, 0.3, -0.03), (0.24, 0.75, 0.0)
# The things, the room, and how far the camera looks down and aside.
ROOMS = {
    "a table": (THINGS, [TABLE], 30, 0),
    "over a floor": (THINGS, [TABLE, FLOOR], 40, 0),
    "before a wall": (THINGS, [TABLE, WALL], 15, 0),
    "before a wall that slants as a table would": (THINGS, [TABLE, WALL, FLOOR], 33, 0),
    "before a larger wall, from aside": (THINGS[:2], [TABLE, WALL], 18, 28),
    "against the wall": ([block(0.0, 0.86)], [TABLE, WALL, FLOOR], 33, 0),
    "under a switch": (THINGS, [TABLE, WALL, block(0.2, 0.89, 0.06, 0.06, 0.23)], 31, 0),
    "on a stool": (THINGS, [STOOL, WALL], 40, 0),
    "a large box": ([block(0.0, 0.55, 0.3, 0.25)], [TABLE, FLOOR], 35, 0),
    "from above, beside a wall": (
        [block(0, 0.1), block(0.1, 0.36)],
        [((-9, -9, -0.03), (9, 9, 0)), ((-9, 0.4, -9), (9, 0.5, 9))],
        61,
        0,
    ),
    "an empty table": ([], [TABLE, FLOOR], 40, 0),
    "an empty table before a wall": ([], [TABLE, WALL, FLOOR], 33, 0),
    "held before a slanting wall": ([block(-0.3, 0.4, base=0.3)], [WALL], 0, 35),
}


def seen(blocks, camera, turn):
    y, x = np.indices((camera.height, camera.width))
    depth, shown = depth_of(blocks, camera.points(x, y, 1.0), turn)
    return Frame(np.zeros((*depth.shape, 3), np.uint8), depth, camera), shown


def found(frame, mode="tabletop"):
    return FINDERS[mode]().find(frame, Box.whole(frame.image), FinderSettings())


def assert_boxed(objects, shown, count):
    assert len(objects) == count
    for number in range(count):
        assert max(box.overlap(Box.of_mask(shown == number)) for box in objects.boxes) > 0.6


def turned(frame):
    c = frame.camera
    camera = Intrinsics(c.fy, c.fx, c.cy, c.width - 1 - c.cx, c.height, c.width)
    return Frame(np.rot90(frame.image).copy(), np.rot90(frame.depth).copy(), camera)


@pytest.mark.parametrize("roll", [0, 45, 90, 180, 250])
@pytest.mark.parametrize("room", ROOMS)
def test_tabletop_tells_the_table_from_the_wall_at_any_roll(room, roll):
    things, furniture, pitch, yaw = ROOMS[room]
    square = Intrinsics(130, 130, 79.5, 79.5, 160, 160)
    frame, shown = seen(things + furniture, square, looking(pitch, roll, yaw))
    assert_boxed(found(frame), shown, len(things))


@pytest.mark.parametrize(
    "upright",
    [
        pytest.param(lambda: table_with((np.zeros((9, 9, 3), np.uint8), 30, 0.9))[0], id="made up"),
        pytest.param(
            lambda: seen([*THINGS, TABLE, WALL], PINHOLE.resized(424, 319), looking(33))[0],
            id="cells that do not fill the image",
        ),
        pytest.param(lambda: osd("learn20")[0], id="osd"),
        pytest.param(lambda: scene("ycb_posecnn")[3], id="ycb"),
        pytest.param(lambda: scene("apc_shelf")[5], id="shelf"),
    ],
)
def test_a_quarter_turn_changes_no_mask_and_no_piece(upright):
    def masks(frame):
        objects = found(frame) + found(frame, "nearest")
        return [Pieces(frame.depth, frame.camera).numbers, *objects.masks]

    frame = upright()
    pieces, *expected = masks(frame)
    assert pieces.any() and len(expected) > 1
    for turns in (1, 2, 3):
        frame = turned(frame)
        for got, wanted in zip(masks(frame), [pieces, *expected], strict=True):
            np.testing.assert_array_equal(got, np.rot90(wanted, turns))


@pytest.mark.parametrize(
    "lens",
    [
        Lens((-0.28, 0.07, *[0.0] * 12)),
        Lens((-0.2, *[0.0] * 13)),  # folds back before the image's corners
        Lens((0.0, 0.0, 0.0, 0.0), fisheye=True),
    ],
)
def test_through_a_wide_lens_the_table_stays_flat_and_things_at_the_rim_stay_whole(lens):
    camera = Intrinsics(130, 130, 159.5, 119.5, 320, 240, lens=lens)
    rim = 0.7 if lens.fisheye else 0.45
    things = [block(-rim, 0.45), block(0, 0.3), block(rim, 0.45)]
    frame, shown = seen([*things, ((-2, 0, -0.03), (2, 1.2, 0))], camera, looking(35))
    assert_boxed(found(frame), shown, 3)
    pieces = Pieces(frame.depth, camera)
    assert len(pieces.sizes) == 3
    assert (shown[pieces.numbers > 0] < 3).all()
