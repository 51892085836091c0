"""Which object is meant."""

import math
from typing import NamedTuple

import numpy as np
import pytest
from real_data import dataset
from scipy.special import logit

from recall_core import InvalidInputError
from recall_core.geometry.boxes import Box, corners_of
from recall_core.geometry.frame import Frame
from recall_core.media.videos import Video
from recall_core.model.model import Model
from recall_core.perception.objects import Objects, Scene
from recall_core.perception.pipeline import Costs, Pipeline
from recall_core.teaching.choosing import meant
from recall_core.teaching.live.aiming import Aim


class Thing(NamedTuple):
    box: Box
    likelihood: float = 0.8
    motion: float = 0.0
    distance: float = math.nan


SIZE = (640, 480)
LEFT, MIDDLE, RIGHT = (Thing(Box(x, 180, 120, 120)) for x in (60, 260, 460))
SCRAP = Thing(Box(0, 0, 50, 50), 0.4)


def objects(things):
    boxes, likelihoods, motions, distances = [*zip(*things.values(), strict=True)] or [()] * 4
    return Objects.at(
        corners_of(boxes),
        ids=np.array([*things], int),
        ratings=logit(likelihoods),
        motions=np.array(motions),
        positions=np.outer(distances, [0, 0, 1]),
    )


@pytest.mark.parametrize(
    ("shown", "row"),
    [
        ([], None),
        ([SCRAP], None),
        ([SCRAP, LEFT], 1),
        ([LEFT, RIGHT], None),
        ([LEFT, MIDDLE, RIGHT], 1),
        ([MIDDLE, Thing(Box(290, 200, 60, 40))], 0),
        ([Thing(Box(200, 180, 120, 120)), Thing(Box(320, 180, 120, 120))], None),
        ([LEFT._replace(motion=0.5), MIDDLE, RIGHT._replace(motion=0.2)], 0),
        ([LEFT._replace(motion=0.5), MIDDLE, RIGHT._replace(motion=0.5)], None),
        ([LEFT._replace(distance=1.2), RIGHT._replace(distance=0.4)], 1),
        ([LEFT._replace(distance=1.0), RIGHT._replace(distance=0.9)], None),
    ],
)
def test_the_moved_one_else_the_held_the_lone_or_the_central_one(shown, row):
    rows = objects(dict(enumerate(shown)))
    assert meant(rows, SIZE) == row
    assert meant(rows[::-1], SIZE) == (None if row is None else len(shown) - 1 - row)


def watched(aim, frames, mode="objects", **fields):
    for number, things in enumerate(frames):
        settled = aim.settled(Scene(objects(things), SIZE, mode, 8, None, **fields), number / 10)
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


@pytest.mark.parametrize(("asked", "followed"), [(0, 9), (7, 7)])
def test_in_other_modes_it_stays_with_the_central_track_or_the_one_named(asked, followed):
    frames = [{}, {7: LEFT, 9: MIDDLE}, {7: MIDDLE, 9: LEFT}]
    assert watched(Aim(asked), frames, "tabletop") == followed


@pytest.mark.parametrize(
    ("later", "followed"), [({2: LEFT, 3: LEFT}, 3), ({2: LEFT}, False), ({3: RIGHT}, False)]
)
def test_only_a_new_track_in_the_same_place_succeeds_a_tapped_one(later, followed):
    assert watched(Aim(1, checked=True), [{1: LEFT, 2: LEFT}, later], "tabletop") == followed


@pytest.mark.parametrize(
    ("later", "checked", "followed"),
    [
        ({1: LEFT.box, 2: LEFT.box.scaled(1.3)}, True, 2),
        ({2: RIGHT.box}, True, 2),
        ({1: LEFT.box, 2: RIGHT.box}, True, 1),
        ({1: LEFT.box, 2: LEFT.box.scaled(1.3)}, False, 1),
    ],
)
def test_what_is_being_turned_takes_over_from_a_tapped_track(later, checked, followed):
    frames = [
        {track: Thing(box, 0.9, 0.6 * (track == 2)) for track, box in boxes.items()}
        for boxes in [{1: LEFT.box, 2: RIGHT.box}, *[later] * 12]
    ]
    assert watched(Aim(1, checked), frames) == followed


@pytest.mark.parametrize(
    ("shown", "fields", "said"),
    [
        ({3: LEFT, 4: RIGHT}, {}, r"track_id: 3 \(at 120, 240\), 4 \(at 520, 240\)"),
        ({}, {}, "no object is in view"),
        ({1: MIDDLE}, {"mode": "center", "fell_back": True}, "needs depth"),
    ],
)
def test_the_aim_refuses_with_the_cause(shown, fields, said):
    with pytest.raises(InvalidInputError, match=said):
        watched(Aim(0), [shown] * 60, **fields)


def test_the_crops_of_a_turned_cube_show_all_of_it_behind_a_finder_that_is_seconds_late(
    finder, engine
):
    frames = [
        image for _, image in Video(dataset("scenes/desk") / "showing.mp4", 4, 13).frames(0.1)
    ]
    nothing = Model.empty("analytic", engine.id).predictor
    pipeline, aim, sides = Pipeline(finder, engine, nothing, costs=Costs(look=2.0)), Aim(0), []
    for image in frames + frames[::-1]:
        for scene in pipeline.play(Frame(image), 0.1):
            if scene.complete or scene.objects:
                settled = aim.settled(scene, pipeline.now)
                view = settled and pipeline.camera.take_view(aim.track_id, pipeline.now)
                sides += [len(view[0])] if view else []
    # Model-labelled: the cube's longer side is 150 to 250 pixels, and a crop has a margin.
    assert len(sides) > len(frames)
    assert np.mean([165 <= side <= 275 for side in sides]) > 0.75
