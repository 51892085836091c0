import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from recall_core.live.pacing import Pacer

INTERVAL = 33  # milliseconds


def simulate(backbone, answers_until=np.inf):
    """For each frame sent in the last 5 of 10 seconds: how long it had waited, and if another
    was still under way. A busy backbone keeps only the newest frame, as the feature node does.
    """
    pacer, sent, newest, waiting, running, done_at = Pacer(), [], None, None, None, 0
    for now in range(1, 10_000):
        if now % INTERVAL == 0:
            pacer.arrived(now / 1000)
            newest = now
        if running and now >= done_at:
            if now < answers_until:
                pacer.answered(running, now / 1000)
            running = None
        if newest and pacer.is_open(now / 1000):
            pacer.sent(newest, now / 1000)
            sent += [(now - newest, bool(running or waiting))] * (now > 5000)
            waiting, newest = newest, None
        if waiting and not running:
            running, waiting, done_at = waiting, None, now + backbone
    return np.array(sent).T


@given(st.integers(1, 600))
def test_no_frame_is_cropped_in_vain_and_the_rate_stays_near_the_backbones(backbone):
    waited, queued = simulate(backbone)
    assert not queued.any()
    assert waited.max() < INTERVAL
    assert len(waited) + 1 >= 0.8 * 5000 / max(backbone, INTERVAL)


def test_a_frame_that_is_nearly_due_is_waited_for():
    assert simulate(2 * INTERVAL - 5)[0].max() == 0


def test_every_frame_passes_once_the_answers_stop():
    assert len(simulate(50, answers_until=3000)[0]) == 5000 // INTERVAL + 1
