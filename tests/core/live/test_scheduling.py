import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall_core.live.scheduling import TrackScheduler

SECONDS_PER_CROP = 0.03


class Stopwatch:
    """An engine whose features are an image's mean colour, on a clock of its own."""

    id, now = "colours", 0.0

    def extract(self, images):
        self.now += SECONDS_PER_CROP * len(images)
        self.seen = images
        return np.array([image.mean(axis=(0, 1)) for image in images]).reshape(-1, 3)


def scheduled():
    engine = Stopwatch()
    scheduler = TrackScheduler(lambda: engine.now)

    def frame(crops, budget=0.07):
        """The tracks that the backbone ran on."""
        features = scheduler.features(engine, list(crops), list(crops.values()), budget)
        assert len(features) == len(crops)
        return {track for track, crop in crops.items() if any(crop is s for s in engine.seen)}

    return frame, engine


@pytest.fixture(scope="module")
def crops(photos):
    return {track: views.asked[0] for track, views in enumerate(photos.values(), 1)}


@given(st.integers(1, 8), st.floats(0.001, 0.3))
def test_still_objects_take_turns_within_the_budget(crops, count, budget):
    frame, shown = scheduled()[0], dict(list(crops.items())[:count])
    assert frame(shown, budget) == set(shown)
    turns = [frame(shown, budget) for _ in range(count)]
    assert set().union(*turns) == set(shown)
    assert all(len(turn) <= max(1, budget / SECONDS_PER_CROP + 1e-6) for turn in turns)


def test_new_and_changed_tracks_come_first(crops):
    frame, _ = scheduled()
    frame({track: crop for track, crop in crops.items() if track != 8})
    assert frame(crops | {6: np.roll(crops[6], 8, axis=1)}) == {6, 8}


def test_the_track_being_taught_goes_first_for_a_while(crops):
    engine = Stopwatch()
    scheduler, turns = TrackScheduler(lambda: engine.now), []
    scheduler.favour(5)
    for _ in range(120):
        scheduler.features(engine, list(crops), list(crops.values()), 0.001)
        turns.append(any(seen is crops[5] for seen in engine.seen))
    assert all(turns[:90])  # 3 s
    assert sum(turns[-16:]) == 2


def test_a_track_that_shows_another_object_never_waits(crops):
    frame, _ = scheduled()
    frame(crops)
    for step in range(1, 8):
        swapped = dict(zip(crops, np.roll(list(crops), step).tolist(), strict=True))
        assert frame({track: crops[other] for track, other in swapped.items()}) == set(crops)


def test_a_track_that_waits_repeats_its_own_features(crops):
    engine, scheduler = Stopwatch(), TrackScheduler()
    first = scheduler.features(engine, list(crops), list(crops.values()), 1e-9)
    again = scheduler.features(engine, list(crops)[::-1], list(crops.values())[::-1], 1e-9)
    np.testing.assert_equal(again[::-1], first)
    assert scheduler.repeated == 7


def test_nothing_is_repeated_without_a_budget_or_from_another_backbone(crops):
    frame, engine = scheduled()
    frame(crops)
    assert frame(crops, 0) == set(crops)
    engine.id = "another"
    assert frame(crops) == set(crops)
    assert frame({}) == set()
