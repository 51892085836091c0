"""Choosing, staging and smoothing views."""

import cv2
import numpy as np
import pytest
from made_up import features

from recall_core.errors import TooFewViewsError
from recall_core.geometry.boxes import Box
from recall_core.live.smoothing import TrackSmoother
from recall_core.media.images import sharpness
from recall_core.model.views import MIN_DISTINCT, Views
from recall_core.teaching.capture import Capture, FrameFeatures
from recall_core.teaching.draft import Draft

SIZE = (640, 480)
MIDDLE, CORNER = Box(300, 220, 40, 40), Box(0, 0, 200, 200)


@pytest.mark.parametrize(("asked", "followed"), [(0, "b"), (7, "a")])
def test_a_capture_stays_with_its_track_when_the_objects_swap_places(asked, followed):
    capture = Capture(asked)
    capture.offer(FrameFeatures({}, SIZE, np.zeros((0, 48)), []))
    for frame, (a, b) in enumerate(zip(features("a", 6), features("b", 6), strict=True)):
        boxes = {7: MIDDLE, 9: CORNER} if frame else {7: CORNER, 9: MIDDLE}
        capture.offer(FrameFeatures(boxes, SIZE, np.stack([a, b]), [1.0, 1.0]))
    assert capture.seen == 6
    assert np.isin(capture.views().features, features(followed, 6)).all()
    with pytest.raises(TooFewViewsError, match="in 6 of the 7 frame"):
        capture.require(8, 1.0)


def test_blurred_and_repeated_frames_are_skipped_but_dim_ones_are_not(engine, photos):
    views, random = photos["book"].taught, np.random.default_rng(0)
    good = [*views[1:3], views[3] // 2]
    noisy = [np.clip(views[0] + random.normal(0, 2, (224, 224, 3)), 0, 255) for _ in range(3)]
    blurred = [cv2.GaussianBlur(view, (0, 0), 3) for view in views[4:6]]
    frames = [*blurred, *good, *(frame.astype(np.uint8) for frame in noisy)]
    capture, rows = Capture(), engine.extract(frames)
    for frame, row in zip(frames, rows, strict=True):
        capture.offer(FrameFeatures({1: MIDDLE}, SIZE, row[None], [sharpness(frame)]))
    kept = capture.views()
    assert (len(kept), kept.seen) == (4, 8)
    assert not any((row == kept.features).all(axis=1).any() for row in rows[:2])


def test_variations_only_fill_up():
    few = Views.of(np.eye(48)[:3])
    assert few.missing() == MIN_DISTINCT - 3
    filled = few.filled(lambda count: -np.eye(48)[:count])
    assert (len(filled), len(filled.for_learning()), filled.missing()) == (3, MIN_DISTINCT, 0)
    assert (filled + Views.of(np.eye(48)[3:20])).for_learning().min() == 0


def test_a_draft_adds_up_and_expires():
    staging = Draft()
    assert [staging.add("a", Views.of(features("a", 3))) for _ in range(2)] == [3, 6]
    with pytest.raises(TooFewViewsError, match="'b'"):
        staging.sequence(["a", "b"])
    assert (staging.expired(60), staging.expired(0)) == (False, True)
    assert (staging.clear(), staging.counts()) == (6, {})


def smoothed(rows, tracked=True, weight=0.6, seconds=0.1):
    smoother = TrackSmoother()
    return np.concatenate(
        [
            smoother.smooth([5], row[None], weight=weight, tracked=tracked, now=seconds * frame)
            for frame, row in enumerate(rows)
        ]
    )


def test_what_is_staged_in_parts_is_learned_whole_and_a_sample_tells_what_is_missing():
    staging, rows = Draft(), np.eye(12, dtype=np.float32).repeat(2, axis=0)
    for end in range(3, 25, 3):
        staging.add("a", Views.of(rows[end - 3 : end]))
        assert staging.sample("a").missing() == Views.of(rows[:end]).missing()
    assert len(staging.sample("a")) == 8
    assert np.array_equal(staging.sequence(["a"])["a"].features, rows)


def test_smoothing_steadies_a_track():
    rows = 1 + np.random.default_rng(0).normal(0, 0.2, (60, 48))
    assert smoothed(rows).std(axis=0).mean() < 0.6 * rows.std(axis=0).mean()
    np.testing.assert_equal(smoothed(rows, weight=0), rows)
    np.testing.assert_equal(smoothed(rows, seconds=10), rows)


def test_one_odd_frame_is_passed_over_only_on_a_real_track():
    shown = [0, 0, 1, 0, 1, 1, 1]
    assert smoothed(np.eye(2)[shown]).argmax(axis=1).tolist() == [0, 0, 0, 0, 0, 1, 1]
    assert smoothed(np.eye(2)[shown], tracked=False).argmax(axis=1).tolist() == shown
