import tracemalloc

import numpy as np

from recall_core.media.kept_frames import KeptFrames


def test_an_ordinary_frame_comes_back_as_it_is_or_else_the_closest():
    frames, images = KeptFrames(), [np.empty((1080, 1920, 3), np.uint8) for _ in range(50)]
    assert frames.take(0) is None
    for stamp, image in enumerate(images):
        frames.add(stamp, image)
    assert frames.take(0) is images[2]
    assert frames.take(30) is images[30]
    assert len(frames) == 20
    frames.add(5, images[0])  # a bag starts again
    assert frames.take(49) is images[49]
    assert frames.take(5) is images[0]


def test_4k_frames_that_wait_long_keep_their_size_and_content_in_bounded_memory():
    frames = KeptFrames()
    tracemalloc.start()
    try:
        for stamp in range(48):
            frames.add(stamp, newest := np.full((2160, 3840, 3), stamp, np.uint8))
        assert tracemalloc.get_traced_memory()[1] < 260_000_000
    finally:
        tracemalloc.stop()
    oldest = frames.take(0)
    assert oldest.shape == newest.shape and not oldest.any()
    assert (frames.take(20) == 20).all()
    assert frames.take(47) is newest
