"""Teaching without ROS."""

import pytest
from made_up import TINY, features

from recall_core import BusyError, DoubtfulError, InvalidInputError
from recall_core.errors import LimitError
from recall_core.model.model import Model
from recall_core.model.store import ModelStore
from recall_core.model.views import Views
from recall_core.teaching.teacher import MAX_DRAFT_VIEWS, MAX_UPLOADS, Teacher


@pytest.fixture
def teacher(tmp_path):
    return Teacher(ModelStore(tmp_path, Model.empty("analytic", TINY)))


def views_of(name, count=12):
    return lambda staged, progress: Views.of(features(name, count))


def test_nothing_expires_under_the_call_that_uses_it_and_no_other_call_runs(teacher):
    def meanwhile(staged, progress):
        assert teacher.expire(0) == 0
        with pytest.raises(BusyError):
            teacher.clear([])
        return Views.of(features("a", 3))

    teacher.stage("a", 12, views_of("a"))
    assert teacher.stage("a", 3, meanwhile)[1] == 15
    assert (teacher.expire(60), teacher.expire(0), teacher.staging.counts()) == (0, 15, {})


def test_staging_has_a_limit_whatever_was_expected(teacher):
    teacher.stage("a", 3, views_of("a", 3))
    with pytest.raises(LimitError):
        teacher.stage("b", 0, views_of("b", MAX_DRAFT_VIEWS))
    assert teacher.staging.counts() == {"a": 3}


def test_doubted_views_stay_staged_and_the_same_call_learns_them(teacher):
    teacher.learn(["a"], views_of("a"))
    with pytest.raises(DoubtfulError, match="spelled nearly alike"):
        teacher.learn(["A"], views_of("b", 9), careful=True)
    assert teacher.staging.counts() == {"A": 9}
    teacher.learn(["A"], views_of("b", 3), careful=True)
    assert (teacher.store.model.views, teacher.staging.counts()) == ({"a": 12, "A": 9}, {})


def test_a_teach_that_is_stopped_at_any_point_changes_nothing(tmp_path):
    def teach(checks):
        left = iter(range(checks))
        store = ModelStore(tmp_path, Model.empty("analytic", TINY))
        Teacher(store, check_stopped=left.__next__).learn(["a"], views_of("a"))

    for checks in range(3):  # before learning, after it, and before the save
        with pytest.raises(StopIteration):
            teach(checks)
        assert not list(tmp_path.rglob("*.safetensors"))
    teach(3)
    assert ModelStore(tmp_path).model.views == {"a": 12}


def test_an_upload_and_staged_views_of_one_name_stay_apart(teacher):
    teacher.stage("a", 9, views_of("a", 9))
    upload, _ = teacher.upload("", "a", 12, views_of("a"))
    assert teacher.upload(upload, " a", 12, views_of("a")) == (upload, 24)
    teacher.upload(upload, "b", 12, views_of("b"))
    taught = teacher.learn_upload(upload)
    assert str(taught).endswith(
        f"; learned 'b' from 12 view(s) (from given images), as lesson {taught.ids['b']}"
    )
    assert (teacher.store.model.views, teacher.staging.counts()) == ({"a": 24, "b": 12}, {"a": 9})


def fails(teacher, upload):
    with pytest.raises(LimitError):
        teacher.upload(upload, "b", 10**6, views_of("b"))


@pytest.mark.parametrize(
    "end",
    [
        fails,
        Teacher.learn_upload,
        lambda teacher, _: teacher.expire(0),
        lambda teacher, _: teacher.forget_all(),
        lambda teacher, _: [teacher.upload("", "b", 1, views_of("b")) for _ in range(MAX_UPLOADS)],
    ],
)
def test_nothing_is_left_of_an_upload_that_has_ended(teacher, end):
    upload, _ = teacher.upload("", "a", 12, views_of("a"))
    end(teacher, upload)
    with pytest.raises(InvalidInputError, match="no such upload"):
        teacher.learn_upload(upload)
