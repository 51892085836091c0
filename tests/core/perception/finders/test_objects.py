"""From the network's boxes to one box per object."""

import cv2
import numpy as np
import pytest
from demo_photos import tote
from hypothesis import given
from hypothesis import strategies as st
from real_data import osd, scene
from stages import Reader

from recall_core.geometry.boxes import Box, corners_of, overlaps
from recall_core.geometry.frame import Frame
from recall_core.perception.finders.base import Look
from recall_core.perception.finders.objects.merging import merged
from recall_core.perception.finders.objects.parts import with_parts_marked
from recall_core.perception.objects import Objects

WHOLE = np.array([0.0, 0, 640, 480])
BY_COLOUR = Frame(np.zeros((480, 640, 3), np.uint8))


def candidates(*rows):
    table = np.array(rows, float).reshape(-1, 5)
    return Objects.at(table[:, :4], ratings=table[:, 4])


def wholes(found, frame=BY_COLOUR):
    marked = with_parts_marked(found, frame)
    return marked[~marked.parts]


def objects(finder, frame):
    found = Reader(finder).read(frame, "objects", max_objects=64)
    return found[~found.parts]


def best_overlaps(truth, found):
    return overlaps(corners_of(truth), found.corners).max(axis=1, initial=0)


@given(st.integers(0, 60), st.integers(0, 999))
def test_merging_ignores_the_order_and_gives_the_best_first(count, seed):
    random = np.random.default_rng(seed)
    starts = random.uniform(0, 300, (count, 2))
    found = Objects.at(
        np.hstack([starts, starts + random.uniform(60, 170, (count, 2))]),
        ratings=random.normal(size=count),
    )
    once, shuffled = (
        merged([Look(WHOLE, found[rows])]) for rows in (slice(None), random.permutation(count))
    )
    np.testing.assert_allclose(once.corners, shuffled.corners)
    assert (np.diff(once.ratings) <= 0).all()
    assert not with_parts_marked(once, BY_COLOUR).parts[:1].any()


def test_doubles_and_parts_go_but_a_neighbour_and_a_likely_thing_in_front_stay():
    bottle, double, label = (
        (100, 100, 200, 400, 2),
        (104, 96, 204, 390, 1),
        (120, 250, 180, 300, -0.5),
    )
    neighbour, in_front = (195, 100, 300, 400, 1), (110, 330, 190, 400, 1.2)
    found = merged([Look(WHOLE, candidates(bottle, double, label, neighbour, in_front))])
    kept = wholes(found).corners
    wanted = candidates(bottle, neighbour, in_front).corners
    assert len(kept) == 3
    assert overlaps(wanted, kept).max(axis=1).min() > 0.9


def test_depth_splits_a_group_drops_a_print_and_keeps_what_it_cannot_see():
    depth, image = np.full((480, 640), 1.5, np.float32), np.zeros((480, 640, 3), np.uint8)
    depth[100:300, 100:200], depth[100:300, 200:320], depth[:, 500:] = 0.8, 0.9, 0
    image[100:300, 100:200], image[100:300, 200:320] = (200, 0, 0), (0, 0, 200)
    group, printed, glass = (95, 95, 325, 305, 2), (120, 150, 180, 200, 1), (520, 100, 600, 300, 0)
    found = candidates(group, printed, (92, 92, 206, 306, 0.3), (195, 95, 328, 304, 0.2), glass)
    kept = wholes(found, Frame(image, depth)).corners
    np.testing.assert_allclose(
        kept, [(100, 100, 200, 300), (200, 100, 320, 300), glass[:4]], atol=4
    )


@pytest.mark.parametrize("name", ["learn12", "learn16", "learn20", "learn43"])
def test_objects_that_touch_get_a_box_each_and_with_depth_no_more(finder, name):
    frame, truth = osd(name)
    assert best_overlaps(truth, objects(finder, Frame(frame.image))).min() > 0.5
    found = objects(finder, frame)
    on_table = found[[frame.depth[box.scaled(0.3).slices].any() for box in found.boxes]]
    assert best_overlaps(truth, on_table).min() > 0.75
    assert len(on_table) == len(truth)


def test_depth_that_runs_together_does_not_merge_what_the_colours_part(finder):
    jug, mustard, tuna = (
        Box(245, 75, 205, 290),
        Box(340, 245, 100, 200),
        Box(225, 325, 95, 95),
    )  # model-labelled
    assert best_overlaps([jug, mustard, tuna], objects(finder, scene("ycb_posecnn")[3])).min() > 0.6


def test_a_closer_look_finds_what_is_too_small_for_the_first(finder):
    wall, truth = np.full((960, 1280, 3), 124, np.uint8), []
    for number, (_, crop) in enumerate(tote().objects.values()):
        truth.append(Box(80 + 150 * number, 100 + 330 * (number % 3), 22, 22))
        wall[truth[-1].slices] = cv2.resize(crop, (22, 22), interpolation=cv2.INTER_AREA)
    first, closer = (
        (best_overlaps(truth, found) > 0.4).sum()
        for found in (finder.large_objects(wall), objects(finder, Frame(wall)))
    )
    assert first < closer >= 6


@pytest.mark.parametrize("turns", [0, 1])
def test_a_wide_or_upright_image_gives_boxes_in_its_own_pixels(finder, turns):
    picture = tote()
    soap = next(box for name, (box, _) in picture.objects.items() if "soap" in name)
    mask = np.zeros((480, 640), np.uint8)
    mask[soap.slices] = 1
    image, mask = (
        np.rot90(cv2.resize(a[120:], (1920, 1080)), turns).copy() for a in (picture.image, mask)
    )
    assert best_overlaps([Box.of_mask(mask > 0)], finder.large_objects(image)) > 0.6
