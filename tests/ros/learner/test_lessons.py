"""Lessons, "not this", doubts and calibration, through a real graph."""

import socket
import subprocess
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest
from graph import executable
from PIL import Image
from probe import until
from tiny_networks import exported_squares
from typer.testing import CliRunner

from recall_core import DoubtfulError, InvalidInputError, Recognizer
from recall_core.errors import TooFewViewsError, UnknownCategoryError, UnknownLessonError
from recall_ros import srv, teach
from recall_ros.convert.images import from_rgb
from recall_ros.learner.node import robot_name
from recall_ros.msg import ErrorCode

RED, PINK, GREEN, BLUE = (
    np.full((64, 64, 3), colour, np.uint8)
    for colour in [(220, 30, 30), (230, 70, 90), (30, 200, 40), (30, 40, 220)]
)
SITE = {"mug": [RED], "other": [PINK, PINK - 2, PINK - 4]}


@pytest.fixture(scope="module")
def shared_robot(running, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lessons")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        backbone = exported_squares(folder / "squares")
        with running(backbone=backbone, views=5) as robot:
            yield robot


@pytest.fixture
def robot(shared_robot):
    shared_robot.client.clear_views()
    shared_robot.client.forget_all()
    shared_robot.client.teach_photos({"mug": [RED], "book": [GREEN]})
    return shared_robot


def known(robot, *images):
    return [label.name if label.known else None for label in robot.client.classify(images)]


def on_disk(robot):
    return Recognizer.open(robot.graph.parameters["model_dir"])


def test_a_wrong_lesson_is_listed_moved_joined_and_removed(robot):
    client = robot.client
    client.add_views("mug", [BLUE, BLUE])
    reply = robot.probe.call(srv.LearnNewCategories, "learn_new_categories", names=["mug"])
    _, wrong = client.lessons("mug")
    [doubt] = reply.categories[0].doubts
    assert reply.message.endswith(f"as lesson {wrong.id}. {doubt}")
    assert (wrong.views, wrong.robot) == (2, f"{socket.gethostname()}/{robot.namespace}")
    assert abs(wrong.time - datetime.now(timezone.utc)) < timedelta(hours=1)
    assert client.lessons() == on_disk(robot).lessons()
    client.move_lesson(wrong.id, "杯")
    assert known(robot, RED, BLUE) == ["mug", "杯"]
    client.join("杯", "book")
    assert [lesson.category for lesson in client.lessons()] == ["mug", "book", "book"]
    client.remove_lessons(wrong.id)
    assert known(robot, RED, GREEN, BLUE) == ["mug", "book", None]
    with pytest.raises(UnknownLessonError, match="was removed"):
        client.move_lesson(wrong.id, "mug")
    with pytest.raises(UnknownCategoryError):
        client.lessons("杯")


@pytest.mark.parametrize("source", ["camera", "images", "upload"])
def test_a_look_alike_stops_passing_and_the_real_one_still_does(robot, source):
    assert known(robot, RED, PINK) == ["mug", "mug"]
    if source == "camera":
        with robot.probe.streaming([PINK], 20):
            lesson = robot.client.not_this(name="mug", track_id=1, views=5)
        assert (lesson.category, lesson.not_this) == ("mug", True)
    elif source == "images":
        reply = robot.probe.call(srv.NotThis, "not_this", name="mug", images=[from_rgb(PINK)])
        assert (reply.success, reply.track_id, reply.lesson.views) == (True, 0, 1)
    else:
        lesson = robot.client.not_this([PINK] * 20)
        assert (lesson.category, lesson.views, lesson) == ("", 20, on_disk(robot).lessons()[-1])
    assert known(robot, RED, PINK) == ["mug", None]
    robot.client.remove_lessons(robot.client.lessons()[-1].id)
    assert known(robot, PINK) == ["mug"]


def test_a_not_this_that_cannot_be_meant_is_refused(robot):
    with pytest.raises(UnknownCategoryError):
        robot.client.not_this(name="cup", timeout=600)  # before it waits for any frame
    with pytest.raises(TooFewViewsError):
        robot.client.not_this([], "mug")
    with pytest.raises(InvalidInputError):
        robot.client.not_this("mug")
    both = robot.probe.call(srv.NotThis, "not_this", upload_id="x", images=[from_rgb(PINK)])
    assert both.error_code == ErrorCode.INVALID_REQUEST
    assert len(robot.client.lessons()) == 2


def test_a_preview_learns_nothing_and_leaves_staged_views_staged(robot):
    with pytest.raises(TooFewViewsError):
        robot.client.preview()
    wrong, new = robot.client.preview({"book": [RED], "tray": [BLUE]})
    assert (wrong.most_like, wrong.known, wrong.doubtful) == ("mug", True, True)
    assert (new.agreement, new.doubts) == (None, ())
    robot.client.add_views("mug", [RED])
    [staged] = robot.client.preview()
    assert staged.agreement > 0.9 and not staged.doubtful
    assert len(robot.client.lessons()) == 2
    assert robot.client.learn("mug")[0].views_kept == 1


def learn(robot, **request):
    return robot.probe.call(srv.LearnNewCategories, "learn_new_categories", **request)


def test_a_doubtful_teach_is_refused_and_the_next_looks_anew(robot):
    with robot.probe.streaming([RED], 20):
        refused = learn(robot, names=["clock"])
    assert (refused.error_code, refused.box.width) == (ErrorCode.DOUBTFUL, 64)
    assert f"learn_new_categories with {{draft_id: {refused.draft_id}, confirm" in refused.message
    robot.probe.labels_of(BLUE)
    with robot.probe.streaming([BLUE], 20):
        [clock] = learn(robot, names=["clock"]).categories
    assert (clock.doubts, clock.box.width) == ([], 64)
    assert known(robot, RED, BLUE) == ["mug", "clock"]
    assert learn(robot, draft_id=refused.draft_id).error_code == ErrorCode.DOUBTFUL
    robot.client.clear_views(draft_id=refused.draft_id)
    gone = learn(robot, names=["clock"], draft_id=refused.draft_id, confirm=True)
    assert gone.error_code == ErrorCode.INVALID_REQUEST


def test_the_client_learns_refused_views_by_their_draft(robot):
    robot.client.add_views("cup", [BLUE])  # which a teach from the camera leaves alone
    with robot.probe.streaming([RED], 20), pytest.raises(DoubtfulError) as caught:
        robot.client.teach("cup")
    draft = caught.value.draft_id
    assert f"learn(draft_id={draft!r}, confirm=True)" in str(caught.value)
    assert caught.value.box == (0, 0, 64, 64)
    [preview] = robot.client.preview(draft_id=draft)
    [cup] = robot.client.learn(draft_id=draft, confirm=True)
    assert (cup.track_id, cup.most_like, cup.confusable) == (1, "mug", True)
    assert tuple(cup.doubts) == preview.doubts
    assert robot.client.preview()[0].views == 1


def test_a_doubtful_upload_is_learned_unless_it_is_careful_and_a_failed_one_is_gone(robot):
    def send(upload="", name="Mug"):
        given = {"upload_id": upload, "name": name, "images": [from_rgb(BLUE)]}
        return robot.probe.call(srv.UploadViews, "upload_views", **given).upload_id

    def code(upload, **how):
        return robot.probe.call(srv.LearnUpload, "learn_upload", upload_id=upload, **how).error_code

    failed, cleared, doubted = send(), send(), send()
    send(failed, name="")
    robot.probe.call(srv.ClearUpload, "clear_upload", upload_id=cleared)
    assert code(failed) == code(cleared) == ErrorCode.INVALID_REQUEST
    assert (code(doubted, careful=True), code(doubted)) == (ErrorCode.DOUBTFUL, ErrorCode.OK)


def test_the_teach_command_tells_the_doubt_and_can_be_careful(robot, tmp_path):
    Image.fromarray(BLUE).save(tmp_path / "blue.png")
    given = [str(tmp_path), "--name", "Mug", "--namespace", robot.namespace]
    with pytest.raises(DoubtfulError, match=r"beside 'mug'.* leave out --careful$"):
        CliRunner().invoke(teach.app, [*given, "--careful"], catch_exceptions=False)
    assert len(robot.client.lessons()) == 2
    assert "beside 'mug'" in CliRunner().invoke(teach.app, given).stdout


def test_a_robots_name_is_valid_and_tells_those_of_one_host_apart():
    assert robot_name("", "/recall") == socket.gethostname()
    assert robot_name(" Rosie ", "/a") == "Rosie"
    assert robot_name("", "/" + "a" * 230) != robot_name("", "/" + "a" * 229 + "b")
    for bad in (" ", "a\nb", "a" * 201):
        with pytest.raises(InvalidInputError, match="robot_name"):
            robot_name(bad, "/")


def test_a_saved_threshold_goes_over_the_parameter_until_it_is_removed(robot):
    robot.client.set_threshold(1.0)
    assert known(robot, PINK) == [None] and on_disk(robot).threshold == 1
    robot.client.set_threshold(0.2)
    robot.client.undo()
    assert known(robot, PINK) == [None]
    with pytest.raises(InvalidInputError, match="from 0 to 1"):
        robot.client.set_threshold(1.5)
    until(lambda: robot.status("classifier").known_threshold == "1.000", "the saved one")
    robot.client.set_threshold(None)
    until(lambda: robot.status("classifier").known_threshold == "0.500", "the parameter's value")


def test_the_command_calibrates_and_undo_takes_it_back(robot, tmp_path):
    for name, images in SITE.items():
        (tmp_path / name).mkdir()
        for number, image in enumerate(images):
            Image.fromarray(image).save(tmp_path / name / f"{number}.png")
    command = [executable("calibrate"), tmp_path, "--namespace", robot.namespace]
    assert "0% of 3 untaught" in subprocess.check_output(command, text=True)
    assert known(robot, RED, *SITE["other"]) == ["mug", None, None, None]
    robot.client.undo()
    assert known(robot, RED, *SITE["other"]) == ["mug"] * 4


def test_staged_views_calibrate_too_and_reset_removes_it(robot):
    assert robot.probe.call(srv.Calibrate, "calibrate").error_code == ErrorCode.TOO_FEW_VIEWS
    for name, images in SITE.items():
        robot.client.add_views(name, images)
    report = robot.client.calibrate(false_alarms=0.25)
    assert (report.untaught_known_before, report.untaught_known) == (1, 0)
    assert (report.right_and_known, report.enough_photos) == (1, True)
    robot.client.reset_calibration()
    assert known(robot, *SITE["other"]) == ["mug"] * 3
    with pytest.raises(InvalidInputError, match="no calibration"):
        robot.client.reset_calibration()
