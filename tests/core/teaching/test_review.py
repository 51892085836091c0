"""Captures whose crops a person checks afterwards."""

import itertools
from contextlib import nullcontext

import numpy as np
import pytest
from made_up import features

from recall_core.arrays import no_progress
from recall_core.errors import InvalidInputError, StoreError
from recall_core.geometry.boxes import Box
from recall_core.teaching.aiming import STEADY, Aim, Succession
from recall_core.teaching.capture import FrameFeatures, Review
from recall_core.teaching.choosing import Shown
from recall_core.teaching.live_views import CaptureRequest, live_views
from recall_core.teaching.threshold import FILE, save_threshold, saved_threshold

SIZE, HERE, THERE = (640, 480), Box(100, 100, 80, 80), Box(400, 100, 80, 80)
ROWS = np.eye(48, dtype=np.float32)  # the row tells the stamp of the crop


class LaggingCamera:
    """As in the `objects` mode, a frame's features are of an earlier crop. The track changes."""

    def __init__(self):
        self._stamps, self._stamp = itertools.count(1), 0

    def watching(self):
        return nullcontext(lambda seconds: self._next() if seconds else None)

    def _next(self):
        self._stamp = next(self._stamps)
        track = 7 if self._stamp < 6 else 9
        frame = self.describe(track)
        return frame._replace(features=ROWS[[self._stamp - 1]], shown={track: Shown(HERE, 1.0)})

    def describe(self, track_id):
        sharpness = [0.01 if self._stamp == 4 else 1.0]
        rows = ROWS[[self._stamp]]
        return FrameFeatures({track_id: HERE}, SIZE, rows, sharpness, stamp=self._stamp)

    def vary(self, track_id, count):
        return features("varied", count)


def test_each_view_is_of_the_very_crop_that_is_named():
    review = Review()
    request = CaptureRequest(7, 6, 600.0, 6, 5, 600.0, review=review)
    views = live_views(LaggingCamera(), request, None, no_progress)
    assert review.seen == [(3, 7), (4, 7), (5, 7), (6, 9), (7, 9), (8, 9)]
    assert [stamp for stamp, _ in review.kept] == sorted(views.features.argmax(axis=1))
    assert (4, 7) not in review.kept  # blurred


@pytest.mark.parametrize(
    ("later", "followed"), [({2: HERE, 3: HERE}, 3), ({2: HERE}, 1), ({3: THERE}, 1)]
)
def test_only_a_new_track_in_the_same_place_takes_over(later, followed):
    succession = Succession()
    succession.follow(1, FrameFeatures({1: HERE, 2: HERE}, SIZE, ROWS, ROWS[0]))
    assert succession.follow(1, FrameFeatures(later, SIZE, ROWS, ROWS[0])) == followed


@pytest.mark.parametrize(
    ("tracks", "checked", "followed"),
    [
        ({1: HERE, 2: HERE.scaled(1.3)}, True, 2),
        ({2: THERE}, True, 2),
        ({1: HERE, 2: THERE}, True, 1),
        ({1: HERE, 2: HERE.scaled(1.3)}, False, 1),
    ],
)
def test_what_is_being_turned_takes_over_from_a_tapped_track(tracks, checked, followed):
    aim = Aim(1, checked)
    for seconds, boxes in ((0, {1: HERE, 2: THERE}), (2 * STEADY, tracks)):
        shown = {track: Shown(box, 0.9, 0.6 * (track == 2)) for track, box in boxes.items()}
        assert aim.settled(FrameFeatures(boxes, SIZE, ROWS, ROWS[0], shown), seconds)
    assert aim.track_id == followed


def test_a_threshold_is_kept_removed_or_refused(tmp_path):
    save_threshold(tmp_path, 0.0)
    with pytest.raises(InvalidInputError, match="from 0 to 1"):
        save_threshold(tmp_path, float("nan"))
    assert saved_threshold(tmp_path) == 0.0
    (tmp_path / FILE).write_text("high")
    with pytest.raises(StoreError, match="passed over"):
        saved_threshold(tmp_path)
    save_threshold(tmp_path, None)
    assert saved_threshold(tmp_path) is None
