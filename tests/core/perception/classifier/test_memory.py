import re
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import features, model_of, sequence

from recall_core.geometry.places import Place
from recall_core.model.corrections import joined, lessons_of, ruled_out, with_lesson_moved
from recall_core.model.views import Views
from recall_core.perception.classifier.memory import TRACK_SECONDS, Entry, ObjectMemory, Observation
from recall_core.perception.classifier.renaming import names_now


class Watcher:
    """Shows a memory one frame per call, with (name, track, x) for each known object."""

    def __init__(self, frame="map", capacity=10):
        self.memory, self.frame, self.now = ObjectMemory(capacity, 0.15, "map"), frame, 0.0

    def __call__(self, *objects, unknown=(), tracked=True, size=None):
        self.now += 0.1
        stamp = round(self.now * 1e9)

        def place(x):
            return None if x is None else Place(self.frame, stamp, (x, 0.0, 1.0), size=size)

        seen = [Observation(name, 0.9, track, stamp, place(x)) for name, track, x in objects]
        tracks = {*unknown, *(each.track_id for each in seen)} if tracked else set()
        return [entry.id for entry in self.memory.see(seen, tracks, self.now)]

    @property
    def where(self):
        return {e.slug: e.seen.place and e.seen.place.position[0] for e in self.memory.entries}


@pytest.fixture
def see():
    return Watcher()


def test_two_mugs_outlast_looking_away_and_are_known_again_under_new_tracks(see):
    left, right = see(("mug", 2, 0.0), ("mug", 3, 0.1))
    see()
    assert see.where == {"mug_1": 0.0, "mug_2": 0.1}
    assert see(("mug", 8, 0.16), ("mug", 9, 0.06)) == [right, left]


def test_a_mug_elsewhere_or_a_book_in_its_place_is_another_object(see):
    see(("mug", 2, 0.0))
    see(("mug", 3, 2.0), ("book", 4, 0.0))
    assert see.where == {"mug_1": 0.0, "mug_2": 2.0, "book_1": 0.0}


def test_a_large_object_is_the_same_from_behind(see):
    assert see(("bin", 2, 0.0), size=(0.4, 0.6, 0.1)) == see(("bin", 3, 0.4))


def test_a_carried_object_takes_its_entry_along_even_while_a_hand_hides_its_name(see):
    see(("mug", 2, 0.0))
    for _ in range(50):
        see(unknown=[2])
    see(("mug", 2, 1.0))
    assert see.where == {"mug_1": 1.0}


def test_a_tracks_id_is_not_trusted_after_a_pause_or_for_the_centre_crop(see):
    see(("mug", 2, 0.0))
    see.now += TRACK_SECONDS
    see(("mug", 2, 1.0))
    see(("mug", 1, 2.0), tracked=False)
    see(("mug", 1, 3.0), tracked=False)
    assert sorted(see.where.values()) == [0.0, 1.0, 2.0, 3.0]


def test_a_new_name_corrects_an_entry_unless_the_track_slid_away(see):
    see(("mug", 2, 0.0))
    see(("cup", 2, 0.01))
    see(("book", 2, 0.5))
    assert see.where == {"cup_1": 0.01, "book_1": 0.5}


def test_one_bad_depth_reading_leaves_no_double(see):
    see(("mug", 2, 0.0))
    see(("mug", 3, 0.9))
    see(("mug", 3, 0.01))
    assert list(see.where.values()) == [0.01]


def test_a_gap_in_depth_keeps_the_last_place_with_its_own_stamp(see):
    see(("mug", 2, 0.5))
    see(("mug", 2, None))
    [entry] = see.memory.entries
    assert entry.seen.place.position[0] == 0.5
    assert entry.seen.place.stamp < entry.seen.stamp


@pytest.mark.parametrize("places", [[None] * 4, [0.0, 1.0, 2.0, 3.0]])
def test_without_depth_or_a_fixed_frame_a_name_has_as_many_entries_as_were_seen_at_once(places):
    see = Watcher("camera")
    see(("mug", 2, places[0]))
    see(("mug", 3, places[1]))
    assert len(see.where) == 1
    see(("mug", 4, places[2]), ("mug", 5, places[3]))
    assert len(see.where) == 2


def test_the_least_recently_seen_makes_room():
    see = Watcher(capacity=2)
    for name in ("mug", "book", "mug", "soap"):
        see((name, 1, 0.0), tracked=False)
    assert list(see.where) == ["soap_1", "mug_1"]


def test_entries_follow_their_categories(see):
    mug, _ = see(("mug", 2, 0.0), ("book", 3, 1.0))
    see.memory.rename({mug: "Große Tasse (grün)"})
    assert see.where == {"grosse_tasse_grun_1": 0.0}
    assert see(("Große Tasse (grün)", 2, 0.5)) == [mug]


def called(old, new, **looks):
    """What becomes of objects that `old` named so, and that look like those."""
    seen = [Observation(name, 0.9, 0, 0, None, look) for name, look in looks.items()]
    entries = [Entry(number, "", each) for number, each in enumerate(seen)]
    names = names_now(entries, old.predictor, new.predictor, 0.5)
    return {seen[number].name: name for number, name in names.items()}


MUG, BOOK, SOAP = (features(name, 1, seed=9)[0] for name in ("mug", "book", "soap"))


def test_a_rename_is_told_from_a_forget_and_a_teach_even_if_versions_are_skipped():
    model = model_of(["mug", "book"])
    now = partial(called, model, mug=MUG, book=BOOK)
    swapped = model.renamed("mug", "x").renamed("book", "mug").renamed("x", "book")
    assert now(swapped.taught(sequence(["soap"]))) == {"mug": "book", "book": "mug"}
    other = model_of(["soap", "mug"])
    assert now(replace(other, id=model.id)) == {"mug": "mug"}
    assert now(replace(other.renamed("soap", "book"), id=model.id)) == {"mug": "mug"}
    assert now(other) == now(model.emptied()) == {}


def test_objects_follow_a_join_a_moved_lesson_and_a_not_this():
    model = model_of(["mug", "book", "tray"]).taught({"cup": Views.of(features("soap"))})
    assert called(model, joined(model, "cup", "mug"), cup=SOAP) == {"cup": "mug"}
    model = joined(model, "cup", "mug")
    moved = with_lesson_moved(model, lessons_of(model)[-1].id, "soap")
    assert called(model, moved, mug=SOAP, book=BOOK) == {"mug": "soap", "book": "book"}
    assert called(model, moved, mug=MUG) == {"mug": "mug"}
    denied = ruled_out(model, Views.of(features("soap", seed=3)), "mug")
    assert called(model, denied, mug=SOAP, book=BOOK) == {"book": "book"}


def test_a_forgotten_object_does_not_pass_to_its_look_alike():
    model = model_of(["mug", "book"]).taught({"cup": Views.of(features("mug", seed=1))})
    without = model.without(["mug"])
    assert without.predictor.predict(MUG[None])[0].known
    assert called(model, without, mug=MUG) == {}


NAMES = st.sampled_from(["mug", "Mug", "mug_1", "杯", "/../ a"]) | st.text(max_size=200)
FRAMES = st.dictionaries(st.integers(1, 6), st.tuples(NAMES, st.none() | st.floats(0, 0.5)))


@given(st.lists(FRAMES, max_size=12), st.integers(1, 8), st.sampled_from(["map", "camera"]))
def test_whatever_is_seen_entries_are_bounded_and_distinct(frames, capacity, frame_id):
    see = Watcher(frame_id, capacity)
    for frame in frames:
        shown = see(*((name, track, x) for track, (name, x) in frame.items()))
        entries = see.memory.entries
        assert len(set(shown)) == min(len(frame), capacity)
        assert len(see.where) == len(entries) <= capacity
        assert all(re.fullmatch(r"[a-z0-9_]{1,50}", entry.slug) for entry in entries)
        assert np.all(np.diff([entry.seen.stamp for entry in entries]) <= 0)


@given(st.lists(st.dictionaries(st.integers(0, 5), st.floats(-0.07, 0.07)), max_size=12))
def test_mugs_that_stay_put_have_one_entry_each_whatever_their_tracks(glances):
    see, tracks = Watcher(), iter(range(100))
    for glance in glances:
        see(*(("mug", next(tracks), mug / 2 + noise) for mug, noise in glance.items()))
    assert sorted(round(2 * x) for x in see.where.values()) == sorted(set().union(*glances))
