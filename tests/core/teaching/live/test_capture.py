"""The views that a capture keeps."""

from contextlib import nullcontext

import cv2
import numpy as np
import pytest
from playback import Playback
from real_data import dataset

from recall_core.arrays import no_progress
from recall_core.errors import TooFewViewsError, UnclearObjectError
from recall_core.geometry.boxes import Box
from recall_core.media.augment import variations
from recall_core.media.images import read_image
from recall_core.media.videos import Video
from recall_core.networks.backbones.engine import Engine
from recall_core.perception.camera.stage import Cutout
from recall_core.perception.finders.center import Center
from recall_core.perception.objects import Objects, Scene
from recall_core.perception.pipeline import Costs
from recall_core.teaching.live.capture import STALE_FRAMES, CaptureRequest, Review, capture

TRACK = 7


class Slides:
    """Each frame has one track, whose crop is the next picture. None is a frame without it."""

    def __init__(self, engine, crops):
        self.describe, self._crops, self._stamp = engine.extract, crops, -STALE_FRAMES - 1

    def watching(self):
        return nullcontext(self._next_scene)

    def _next_scene(self, seconds):
        self._stamp += 1
        objects = Objects.in_boxes([Box(0, 0, 9, 9)])
        objects.ids[:] = TRACK
        return Scene(objects, (9, 9), "boxes", 8, None) if self._stamp < len(self._crops) else None

    def take_view(self, track_id):
        crop = self._crops[self._stamp]
        return None if crop is None else Cutout(crop, self._stamp, Box(self._stamp, 0, 9, 9))


def test_blurred_and_repeated_views_go_dim_ones_stay_and_copies_are_of_those_kept(engine, photos):
    views, random = photos["book"].taught, np.random.default_rng(0)
    good = [*views[1:3], views[3] // 2]
    noisy = [np.clip(views[0] + random.normal(0, 2, (224, 224, 3)), 0, 255) for _ in range(3)]
    blurred = [cv2.GaussianBlur(view, (0, 0), 3) for view in views[4:6]]
    first, *again = (each.astype(np.uint8) for each in noisy)
    crops, review = [first, *good, None, *blurred, *again], Review()
    request = CaptureRequest(0, 8, 600.0, 8, 5, 600.0, review=review)
    taught = capture(Slides(engine, crops), request, None, no_progress)
    assert (len(taught), taught.seen, taught.track_id) == (4, 8, TRACK)
    stamps = [each.stamp for each in review.kept]
    assert stamps in ([0, 1, 2, 3], [1, 2, 3, 7], [1, 2, 3, 8])
    assert taught.box == Box(stamps[-1], 0, 9, 9)
    kept = [crops[stamp] for stamp in stamps]
    np.testing.assert_allclose(
        taught.for_learning(), engine.extract(kept + variations(kept, 4)), atol=1e-3
    )


def test_too_few_views_are_refused_with_the_count(engine):
    request = CaptureRequest(TRACK, 5, 0.5, 5, 5, 600.0)
    with pytest.raises(TooFewViewsError, match=r"track 7 was in 0 of the \d frame"):
        capture(Slides(engine, [None] * 6), request, None, no_progress)


def kept_of(engine, crops):
    request = CaptureRequest(0, len(crops), 600.0, 8, 5, 600.0, review=(review := Review()))
    capture(Slides(engine, crops), request, None, no_progress)
    return [each.stamp for each in review.kept]


def turned(category):
    """A test object of ETH-80, in steps of 22.5 degrees."""
    return list(map(read_image, sorted(dataset(f"eth80/test/{category}").glob("*-090-*"))[:16]))


@pytest.mark.parametrize("strays", [1, 2, 5])
def test_a_turned_objects_sides_are_kept_and_what_is_swapped_in_is_not(engine, strays):
    kept = kept_of(engine, turned("cow")[: 16 - strays] + turned("cup")[:strays])
    assert len(kept) >= 13 - strays and max(kept) < 16 - strays


def test_a_view_of_both_things_does_not_hide_a_swap(engine):
    cow, cup = turned("cow")[:9], turned("cup")[:6]
    kept = kept_of(engine, [*cow, cv2.addWeighted(cow[-1], 0.5, cup[0], 0.5, 0), *cup])
    assert len(kept) >= 6 and max(kept) <= 9


def test_the_scene_behind_a_lowered_object_is_not_kept(engine, photos):
    desk = read_image(min(dataset("scenes/desk/later").glob("*-color.jpg")))[:224, :224]

    def held(top):
        picture = desk.copy()
        picture[top : top + 160, 32:192] = cv2.resize(photos["book"].asked[0], (160, 160))[
            : 224 - top
        ]
        return picture

    assert kept_of(engine, [held(32)] * 13 + [held(150), desk, desk]) == [0]
    assert kept_of(engine, [desk] * 2 + [held(32)] * 14) == [2]
    with pytest.raises(UnclearObjectError, match="one thing and then another"):
        kept_of(engine, [held(32)] * 6 + [desk] * 10)


def test_a_motionless_view_is_described_once_and_leaves_time_to_turn_it(engine, photos):
    still, others = photos["book"].taught[:1] * 30, np.repeat(photos["book"].taught[1:], 8, axis=0)
    camera = Playback([*still, *others], 1 / 30, Center(), engine, Costs())
    views, _ = camera.capture(timeout=15.0)
    assert len(views) >= 10 and views.seen == 16
    assert camera.described <= 13


def test_five_seconds_of_turning_give_ten_distinct_views_behind_a_slow_finder(finder):
    video = Video(dataset("scenes/desk") / "showing.mp4", 16, 22)
    frames, engine = (image for _, image in video.frames(1 / 15)), Engine("siglip2-base", "cpu")
    camera = Playback(frames, 1 / 15, finder, engine, Costs(look=0.5, crop=0.35))
    camera.wait(1.0)
    views, review = camera.capture(timeout=5.0)
    assert len(views) >= 10
    assert camera.described == len({each.stamp for each in review.seen}) == views.seen
