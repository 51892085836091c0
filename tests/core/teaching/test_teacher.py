"""Teaching without ROS."""

from dataclasses import replace

import pytest
from made_up import TINY, features

from recall_core import BusyError, DoubtfulError, InvalidInputError
from recall_core.errors import LimitError
from recall_core.geometry.boxes import Box
from recall_core.model.model import Model
from recall_core.model.store import ModelStore
from recall_core.model.views import Views
from recall_core.teaching.draft import MAX_DRAFT_VIEWS, MAX_DRAFTS, NEW, SHARED
from recall_core.teaching.teacher import Refuse, Teacher


@pytest.fixture
def teacher(tmp_path):
    return Teacher(ModelStore(tmp_path, Model.empty("analytic", TINY)))


def views_of(name, count=12):
    return lambda staged, progress: Views.of(features(name, count))


def filmed(name, count=12):
    views = replace(Views.of(features(name, count, seed=1)), tracks=(7,), box=Box(1, 2, 3, 4))
    return lambda staged, progress: views


def show(teacher, name, thing, count=12):
    """As a call that gives no id."""
    return teacher.learn([name], teacher.drafts.implied([name], 0), gather=filmed(thing, count))


def refusal(teach, *given, **how):
    with pytest.raises(DoubtfulError) as caught:
        teach(*given, **how)
    return caught.value


def test_nothing_expires_under_the_call_that_uses_it_and_no_other_call_runs(teacher):
    def meanwhile(staged, progress):
        assert teacher.expire(0) == 0
        with pytest.raises(BusyError):
            teacher.clear([])
        return Views.of(features("a", 3))

    teacher.add("a", 12, views_of("a"))
    assert teacher.add("a", 3, meanwhile).total == 15
    assert (teacher.expire(60), teacher.expire(0), teacher.drafts.shared.counts()) == (0, 15, {})


def test_staging_has_a_limit_whatever_was_expected(teacher):
    teacher.add("a", 3, views_of("a", 3))
    with pytest.raises(LimitError):
        teacher.add("b", 0, views_of("b", MAX_DRAFT_VIEWS))
    assert teacher.drafts.shared.counts() == {"a": 3}


@pytest.mark.parametrize("staged", [False, True])
def test_after_a_refusal_the_same_call_looks_anew(teacher, staged):
    show(teacher, "duck", "duck")
    if staged:
        teacher.add("clock", 9, filmed("duck", 9))
    assert refusal(show, teacher, "clock", "duck", 9).box == (1, 2, 3, 4)
    show(teacher, "clock", "clock", 5)
    assert teacher.store.model.views == {"duck": 12, "clock": 5}


def test_refused_views_are_learned_by_their_id_and_only_if_confirmed(teacher):
    show(teacher, "duck", "duck")
    draft = refusal(show, teacher, "drake", "duck", 9).draft_id
    assert draft.isalpha()
    assert refusal(teacher.learn, (), draft).draft_id == draft
    taught = teacher.learn((), draft, Refuse.NONE)
    [lesson] = taught.lessons
    assert (lesson.name, lesson.views, lesson.confusable) == ("drake", 9, True)
    assert str(taught).endswith("looks like 'duck', which is known already.")
    assert teacher.drafts.waiting() == {}


def test_doubtful_photos_are_learned_with_their_doubts_unless_all_are_refused(teacher):
    show(teacher, "duck", "duck")
    teacher.add("drake", 12, views_of("duck"))
    teacher.add("clock", 12, filmed("clock"))
    draft = refusal(teacher.learn, refuse=Refuse.ALL).draft_id
    drake, clock = teacher.learn((), draft).lessons
    assert (len(drake.doubts), drake.most_like, clock.doubts) == (1, "duck", ())


def test_a_teach_of_another_track_does_not_take_the_staged_views(teacher):
    teacher.add("a", 12, filmed("a"))
    assert [teacher.drafts.implied([" a"], track) for track in (0, 7, 8)] == [SHARED, SHARED, NEW]


def test_refusals_make_room_only_among_themselves(teacher):
    show(teacher, "duck", "duck")
    own = teacher.add("a", 12, views_of("a"), NEW).draft_id
    refused = [refusal(show, teacher, "b", "duck").draft_id for _ in range(MAX_DRAFTS + 1)]
    assert list(teacher.drafts.waiting()) == [own, *refused[1:]]


def test_a_teach_that_is_stopped_at_any_point_changes_nothing(tmp_path):
    def teach(checks):
        left = iter(range(checks))
        store = ModelStore(tmp_path, Model.empty("analytic", TINY))
        Teacher(store, check_stopped=left.__next__).learn(["a"], NEW, gather=views_of("a"))

    for checks in range(3):  # before learning, after it, and before the save
        with pytest.raises(StopIteration):
            teach(checks)
        assert not list(tmp_path.rglob("*.safetensors"))
    teach(3)
    assert ModelStore(tmp_path).model.views == {"a": 12}


def test_two_drafts_of_one_name_stay_apart(teacher):
    teacher.add("a", 9, views_of("a", 9))
    draft = teacher.add("a", 12, views_of("a"), NEW).draft_id
    assert teacher.add(" a", 12, views_of("a"), draft).total == 24
    teacher.add("b", 12, views_of("b"), draft)
    taught = teacher.learn((), draft)
    assert str(taught).endswith(
        f"; learned 'b' from 12 view(s) (from given images), as lesson {taught.ids['b']}"
    )
    assert (teacher.store.model.views, teacher.drafts.shared.counts()) == (
        {"a": 24, "b": 12},
        {"a": 9},
    )


@pytest.mark.parametrize(
    "end",
    [
        Teacher.drop,
        lambda teacher, draft: teacher.learn((), draft),
        lambda teacher, draft: teacher.clear((), draft),
        lambda teacher, _: teacher.expire(0),
        lambda teacher, _: teacher.forget_all(),
        lambda teacher, _: [teacher.add("b", 1, views_of("b"), NEW) for _ in range(MAX_DRAFTS)],
    ],
)
def test_nothing_is_left_of_a_draft_that_has_ended(teacher, end):
    draft = teacher.add("a", 12, views_of("a"), NEW).draft_id
    end(teacher, draft)
    with pytest.raises(InvalidInputError, match="no such draft"):
        teacher.learn(["a"], draft, gather=views_of("a"))
