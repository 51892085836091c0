"""The views that a capture keeps."""

from contextlib import nullcontext

import cv2
import numpy as np
import pytest

from recall_core.arrays import no_progress
from recall_core.errors import TooFewViewsError
from recall_core.geometry.boxes import Box
from recall_core.media.augment import variations
from recall_core.perception.objects import Objects, Scene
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
        return None if crop is None else (crop, self._stamp)


def test_blurred_and_repeated_views_go_dim_ones_stay_and_copies_are_of_those_kept(engine, photos):
    views, random = photos["book"].taught, np.random.default_rng(0)
    good = [*views[1:3], views[3] // 2]
    noisy = [np.clip(views[0] + random.normal(0, 2, (224, 224, 3)), 0, 255) for _ in range(3)]
    blurred = [cv2.GaussianBlur(view, (0, 0), 3) for view in views[4:6]]
    crops, review = [*good, None, *(each.astype(np.uint8) for each in noisy), *blurred], Review()
    request = CaptureRequest(0, 8, 600.0, 8, 5, 600.0, review=review)
    taught = capture(Slides(engine, crops), request, None, no_progress)
    assert (len(taught), taught.seen, taught.track_id) == (4, 8, TRACK)
    stamps = [each.stamp for each in review.kept]
    assert stamps[:3] == [0, 1, 2] and stamps[3] in (4, 5, 6)
    kept = [crops[stamp] for stamp in stamps]
    np.testing.assert_allclose(
        taught.for_learning(), engine.extract(kept + variations(kept, 4)), atol=1e-3
    )


def test_too_few_views_are_refused_with_the_count(engine):
    request = CaptureRequest(TRACK, 5, 0.5, 5, 5, 600.0)
    with pytest.raises(TooFewViewsError, match=r"track 7 was in 0 of the \d frame"):
        capture(Slides(engine, [None] * 6), request, None, no_progress)
