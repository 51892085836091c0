from hypothesis import given
from hypothesis import strategies as st

from recall_core.perception.camera.sync import FrameMatcher

TOLERANCE = 0.02


def play(events, wanted=("depth",)):
    """Events are (arrival, kind, stamp) in ms. Returns (time, stamp, companions' stamps)."""
    matcher, taken = FrameMatcher(), []
    for arrival, kind, stamp in sorted(events):
        if kind == "image":
            matcher.add_frame(stamp * 10**6, stamp, arrival / 1000)
        elif kind != "tick":
            matcher.add_companion(kind, stamp * 10**6, stamp, TOLERANCE)
        if match := matcher.take(wanted, arrival / 1000, TOLERANCE):
            taken.append((arrival, match.frame, *match.companions.values()))
    return taken


def camera(kind, start, stop, period=50, delay=0, offset=0):
    return [(at + delay, kind, at + offset) for at in range(start, stop, period)]


@given(st.integers(-40, 400), st.integers(-15, 15))
def test_depth_finds_its_frame_whatever_its_delay(delay, offset):
    taken = play(camera("image", 0, 2000) + camera("depth", 0, 2000, delay=delay, offset=offset))
    assert [row[1:] for row in taken] == [(at, at + offset) for at in range(0, 2000, 50)]


def test_a_slow_detectors_boxes_meet_the_frame_that_they_came_from():
    boxes = camera("boxes", 0, 3000, period=400, delay=380)
    taken = play(camera("image", 0, 3000) + boxes, ["boxes"])
    assert [row[1:] for row in taken] == [(at, at) for at in range(0, 3000, 400)]


def test_frames_go_on_while_depth_is_away_and_wait_again_when_it_is_back():
    depth = camera("depth", 0, 1000, delay=10) + camera("depth", 4000, 5000, delay=10)
    taken = {stamp: (time, depth) for time, stamp, depth in play(camera("image", 0, 5000) + depth)}
    assert all(taken[at] == (at, None) for at in range(2100, 4000, 50))
    assert all(taken[at] == (at + 10, at) for at in range(4100, 5000, 50))


def test_a_lone_frame_is_not_held_for_ever():
    assert play([(0, "image", 0), (500, "tick", 0), (1250, "tick", 0)]) == [(1250, 0, None)]


def test_streams_that_never_meet_do_not_block():
    others = camera("depth", 0, 3000, period=100) + camera("boxes", 50, 3000, period=100)
    assert play(camera("image", 0, 3000) + others, ["depth", "boxes"])
