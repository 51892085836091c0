"""Tracks at the camera's pace, with the finder and the backbone beside them."""

import threading
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from demo_photos import tote
from hypothesis import given
from hypothesis import strategies as st
from late_work import Later

from recall_core import Guess
from recall_core.geometry.boxes import Box, corners_of
from recall_core.geometry.frame import Frame
from recall_core.live.describing import Describer
from recall_core.live.one_label import one_label_each, weighed
from recall_core.live.patience import Patience
from recall_core.live.scene import SceneReader
from recall_core.perception.camera.flow import Flow
from recall_core.perception.finders.base import FinderSettings

PICTURE = tote()
SOAP = next(box for name, (box, _) in PICTURE.objects.items() if "soap" in name)
MANY = FinderSettings(max_objects=16)


def filmed(x=0.0, y=0.0, seed=0, image=PICTURE.image):
    moved = cv2.warpAffine(
        image, np.float32([[1, 0, x], [0, 1, y]]), (640, 480), borderMode=cv2.BORDER_REPLICATE
    )
    noise = np.random.default_rng(seed).integers(-4, 5, moved.shape, np.int16)
    return (moved + noise).clip(0, 255).astype(np.uint8)


def seen_at(scene, box):
    return max(scene.detections, key=lambda seen: seen.box.overlap(box))


@given(st.integers(-12, 12), st.integers(-8, 0))
def test_a_box_is_carried_along_with_the_picture(x, y):
    flow = Flow()
    for step in range(4):
        flow.advance(filmed(step * x, step * y, step))
    np.testing.assert_allclose(
        flow.carry(corners_of([SOAP]), 1), corners_of([SOAP]) + np.tile([3 * x, 3 * y], 2), atol=4
    )


def test_noise_and_exposure_are_no_step_and_another_scene_is_a_cut():
    flow = Flow()
    for image in (filmed(), filmed(seed=1), (filmed() * 0.85).astype(np.uint8)):
        flow.advance(image)
    assert flow.step == 1
    flow.advance(filmed()[::-1, ::-1].copy())
    assert (flow.reaches(1), flow.reaches(2)) == (False, True)


def test_a_box_found_in_an_old_frame_is_carried_to_the_present_one(finder):
    hidden = PICTURE.image.copy()
    hidden[SOAP.scaled(1.1).slices] = (170, 30, 20)
    later = Later()
    reader = SceneReader(lambda: finder, later.background)
    assert seen_at(reader.read(Frame(hidden), "objects", MANY), SOAP).box.overlap(SOAP) < 0.4
    ids = set()
    for step in range(40):
        scene = reader.read(Frame(filmed(5 * step, -step, step)), "objects", MANY)
        if step % 8 == 7:
            later.run()  # on the frame of 40 pixels ago
        if step > 24:
            now = Box(SOAP.x + 5 * step, SOAP.y - step, SOAP.width, SOAP.height)
            assert seen_at(scene, now).box.overlap(now) > 0.6
            ids.add(seen_at(scene, now).track_id)
    assert len(ids) == 1


def test_a_fixed_view_is_looked_at_only_until_all_of_it_is_seen(finder):
    reader = SceneReader(lambda: finder)
    scenes = [reader.read(Frame(filmed(seed=seed)), "objects", MANY) for seed in range(20)]
    assert 5 <= reader.lookout.looks <= 8
    assert [seen.box for seen in scenes[-1].detections] == [
        seen.box for seen in scenes[9].detections
    ]
    assert not any(seen.motion for seen in scenes[-1].detections)
    turned = reader.read(Frame(filmed()[::-1, ::-1].copy()), "objects", MANY)
    assert turned.detections
    assert {s.track_id for s in turned.detections}.isdisjoint(
        s.track_id for s in scenes[-1].detections
    )


def test_the_backbone_takes_new_tracks_first_then_changed_ones_and_rests_on_a_fixed_view(
    engine, photos
):
    clock, later, passes = [0.0], Later(), []
    counted = SimpleNamespace(
        id=engine.id, extract=lambda crops: passes.append(1) or engine.extract(crops)
    )
    describer = Describer(later.background, lambda: clock[0])
    crops = {
        track: photos[name].asked[0] for track, name in {4: "book", 2: "soap", 9: "tray"}.items()
    }

    def after(seconds, jobs):
        clock[0] += seconds
        describer.features(counted, crops)
        for _ in range(jobs):
            later.run()
        return describer.features(counted, crops)

    assert list(after(0, 0)) == [4]
    first = after(0.1, 2)
    assert list(first) == [4, 2, 9]
    assert all(after(2, 1) == first for _ in range(5))
    assert len(passes) == 3
    crops[9] = photos["socks"].asked[0]
    np.testing.assert_allclose(after(1, 1)[9].features, engine.extract([crops[9]])[0], atol=1e-4)


def test_a_frame_waits_only_while_no_newer_one_has_come():
    done = threading.Event()
    threading.Timer(0.05, done.set).start()
    alone = Patience(superseded=lambda: False)
    alone.wait(done.wait)
    assert done.is_set() and not alone.hurried
    waits, pressed = [], Patience(superseded=lambda: True)
    pressed.wait(waits.append)
    pressed.wait(waits.append)
    assert waits[0] > waits[1] == 0 and len(waits) == 2


MUG, HANDLE, BESIDE = Box(0, 0, 100, 100), Box(70, 20, 30, 50), Box(95, 0, 100, 100)
UNKNOWN = Guess("mug", 0.1, False)


@pytest.mark.parametrize(
    ("boxes", "second", "by_depth", "kept"),
    [
        ([MUG, HANDLE], Guess("mug", 0.7, True), False, [0]),
        ([MUG, HANDLE], UNKNOWN, False, [0]),
        ([MUG, HANDLE], UNKNOWN, True, [0, 1]),
        ([MUG, HANDLE], Guess("key", 0.7, True), False, [0, 1]),
        ([MUG, MUG.scaled(1.2)], Guess("jug", 0.95, True), False, [1]),
        ([MUG, BESIDE], Guess("mug", 0.7, True), False, [0, 1]),
    ],
)
def test_one_object_gets_one_label(boxes, second, by_depth, kept):
    assert one_label_each(boxes, [0.8, 0.75], [Guess("mug", 0.8, True), second], by_depth) == kept


@pytest.mark.parametrize(("likelihood", "kept"), [(0.85, [0, 1]), (0.6, [0])])
def test_in_a_shared_box_a_twin_stays_and_a_lesser_part_goes(likelihood, kept):
    boxes, mugs = [MUG, BESIDE, Box(0, 0, 195, 100)], [Guess("mug", 0.9, True)] * 3
    assert one_label_each(boxes, [0.88, likelihood, 0.7], mugs) == kept
    assert one_label_each([], [], []) == []


@pytest.mark.parametrize("likelihood", [0.7, 0.95])
@pytest.mark.parametrize(("score", "kept"), [(0.7, [0]), (0.93, [0, 1])])
def test_a_neighbour_that_holds_some_of_an_object_shares_its_name_only_as_an_equal(
    likelihood, score, kept
):
    guesses = [Guess("mug", 0.97, True), Guess("mug", score, True)]
    assert one_label_each([MUG, Box(55, 0, 150, 100)], [0.8, likelihood], guesses) == kept


@given(st.floats(0, 1), st.floats(0.01, 1), st.floats(0, 1))
def test_doubt_about_a_box_only_lowers_its_score(score, likelihood, threshold):
    guess = weighed(Guess("mug", score, True), likelihood, threshold)
    assert 0 <= guess.score <= score + 1e-12
    assert guess.known == (guess.score >= threshold)
    assert likelihood < 0.7 or guess.score == pytest.approx(score)
