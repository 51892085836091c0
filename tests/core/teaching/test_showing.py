"""Which object is meant."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from real_data import dataset

from recall_core import InvalidInputError
from recall_core.geometry.boxes import Box
from recall_core.media.videos import Video
from recall_core.networks.backbones.engine import Engine
from recall_core.networks.backbones.preprocess import resize
from recall_core.teaching.aiming import Aim
from recall_core.teaching.capture import FrameFeatures
from recall_core.teaching.choosing import Shown, meant
from recall_core.teaching.inputs import MAX_PICTURES, Photo
from recall_core.teaching.showing import _thinned, local_networks, shown_object

SIZE = (640, 480)
LEFT, MIDDLE, RIGHT = (Shown(Box(x, 180, 120, 120), 0.8) for x in (60, 260, 460))
SCRAP = Shown(Box(0, 0, 50, 50), 0.4)


@pytest.mark.parametrize(
    ("shown", "row"),
    [
        ([], None),
        ([SCRAP], None),
        ([SCRAP, LEFT], 1),
        ([LEFT, RIGHT], None),
        ([LEFT, MIDDLE, RIGHT], 1),
        ([MIDDLE, MIDDLE._replace(box=Box(290, 200, 60, 40))], 0),
        (
            [
                MIDDLE._replace(box=Box(200, 180, 120, 120)),
                MIDDLE._replace(box=Box(320, 180, 120, 120)),
            ],
            None,
        ),
        ([LEFT._replace(motion=0.5), MIDDLE, RIGHT._replace(motion=0.2)], 0),
        ([LEFT._replace(motion=0.5), MIDDLE, RIGHT._replace(motion=0.5)], None),
        ([LEFT._replace(distance=1.2), RIGHT._replace(distance=0.4)], 1),
        ([LEFT._replace(distance=1.0), RIGHT._replace(distance=0.9)], None),
    ],
)
def test_the_moved_one_else_the_held_the_lone_or_the_central_one(shown, row):
    assert meant(shown, SIZE) == row
    assert meant(shown[::-1], SIZE) == (None if row is None else len(shown) - 1 - row)


def watched(aim, frames, **fields):
    for number, shown in enumerate(frames):
        settled = aim.settled(
            FrameFeatures({}, SIZE, np.zeros((0, 4)), [], shown, **fields), number / 10
        )
    return settled and aim.track_id


def test_the_aim_passes_over_a_flicker_and_follows_its_object_into_a_new_track():
    moved = LEFT._replace(motion=0.5)
    frames = [{3: LEFT, 4: RIGHT._replace(motion=0.3)}] * 3 + [{3: moved, 4: RIGHT}] * 9
    assert watched(Aim(0), frames) == 3
    assert watched(Aim(0), frames + [{8: moved, 4: RIGHT}] * 9) == 8
    assert watched(Aim(0), frames + [{3: LEFT, 4: RIGHT._replace(motion=0.6)}] * 9) == 3
    assert watched(Aim(4), frames) == 4


def test_the_aim_leaves_a_part_for_the_whole_and_takes_no_view_meanwhile():
    whole = LEFT._replace(motion=0.5)
    part = whole._replace(box=whole.box.scaled(0.4))
    frames = [{3: part}] * 9
    assert watched(Aim(0), frames) == 3
    assert not watched(Aim(0), frames + [{3: part, 8: whole}] * 2)
    assert watched(Aim(0), frames + [{3: part, 8: whole}] * 9) == 8


@pytest.mark.parametrize(
    ("shown", "fell_back", "said"),
    [
        ({3: LEFT, 4: RIGHT}, False, r"track_id: 3 \(at 120, 240\), 4 \(at 520, 240\)"),
        ({}, False, "no object is in view"),
        (None, True, "needs depth"),
    ],
)
def test_the_aim_refuses_with_the_cause(shown, fell_back, said):
    with pytest.raises(InvalidInputError, match=said):
        watched(Aim(0), [shown] * 60, fell_back=fell_back)


def numbered(images):
    return [Photo(str(number), image) for number, image in enumerate(images)]


@given(st.integers(0, 300))
def test_a_stream_of_any_length_is_thinned_evenly(count):
    thinned = _thinned(numbered([np.zeros((2, 2, 3), np.uint8)] * count))
    numbers = [int(photo.title) for photo in thinned]
    assert min(count, MAX_PICTURES // 2) <= len(numbers) <= MAX_PICTURES
    assert len(set(np.diff(numbers))) <= 1
    assert not numbers or numbers[-1] >= 0.9 * count - 1


@pytest.fixture(scope="module")
def boxes_in(finder):
    """Gives the shown object's box, by the number of the picture."""
    networks = local_networks(finder, Engine("siglip2-base", "cpu"))

    def search(images):
        return {int(p.title): p.boxes[0] for p in shown_object("it", numbered(images), networks)}

    return search


def test_of_a_video_the_thing_in_the_hand_is_taken(boxes_in):
    frames = Video(dataset("scenes/desk") / "showing.mp4", 17, 24).frames(1)
    taken = boxes_in(image for _, image in frames).values()
    assert len(taken) >= 6
    # The mug is held to the right of the cube, and is the larger.
    assert all(box.centre[0] > 460 and box.height > 150 for box in taken)


def test_of_photos_the_thing_that_they_share_is_taken_even_if_it_is_smaller(boxes_in, photos):
    def photo(number, *placed):
        wall = np.random.default_rng(number).integers(114, 134, (480, 640, 3), np.uint8)
        for name, box in placed:
            wall[box.slices] = resize(photos[name].taught[number], box.width)
        return wall

    own = [Box(40, 60, 170, 170), Box(420, 250, 170, 170), Box(60, 280, 170, 170)]
    others = [
        ("socks", Box(300, 120, 240, 240)),
        ("tray", Box(120, 100, 240, 240)),
        ("wipes", Box(320, 60, 240, 240)),
    ]
    pictures = [photo(n, ("book", own[n]), others[n]) for n in range(3)]
    taken = boxes_in(pictures)
    assert [box.overlap(own[number]) > 0.4 for number, box in taken.items()] == [True] * 3
    assert boxes_in(pictures[:1])[0].overlap(others[0][1]) > 0.4
    with pytest.raises(InvalidInputError, match="no object in common"):
        boxes_in([pictures[0], *[np.zeros_like(pictures[0])] * 2])
