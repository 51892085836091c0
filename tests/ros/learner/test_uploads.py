"""Photos are learned all or not at all, and never in place of the camera."""

import subprocess

import pytest
from graph import executable
from PIL import Image
from probe import until

from recall_core.errors import InvalidInputError
from recall_ros import srv
from recall_ros.msg import ErrorCode


@pytest.fixture(scope="module")
def shared_robot(running):
    with running(views=5) as robot:
        yield robot


@pytest.fixture
def robot(shared_robot):
    shared_robot.client.forget_all()
    return shared_robot


def learn(robot, name):
    return robot.probe.call(srv.LearnNewCategories, "learn_new_categories", names=[name])


def test_a_killed_upload_is_not_learned_in_place_of_the_camera(robot, photos, tmp_path):
    for number, view in enumerate(photos["tray"].taught[:16]):
        Image.fromarray(view).save(tmp_path / f"{number:02}.png")
    (tmp_path / "99 broken.png").touch()
    for number in range(2000):
        (tmp_path / f"later {number}.png").symlink_to("00.png")
    command = [executable("teach"), tmp_path, "--name", "book", "--namespace", robot.namespace]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as teaching:
        assert any("broken" in line for line in teaching.stderr)  # the first photos are there
        teaching.kill()
    until(lambda: robot.probe.call(srv.ClearViews, "clear_views", names=["x"]).success, "rest")
    with robot.probe.streaming(photos["book"].taught):
        reply = learn(robot, "book")
    assert [(got.track_id, got.views_seen) for got in reply.categories] == [(1, 5)]
    assert "(from the camera's track 1), as lesson " in reply.message


def test_an_upload_is_learned_whole_or_not_at_all_and_leaves_staged_views_alone(robot, photos):
    robot.client.add_views("book", photos["book"].taught[:2])
    images = {"book": photos["book"].taught[:3], "tray": []}
    with pytest.raises(InvalidInputError, match="no photo of 'tray'"):
        robot.client.teach_photos(images)
    assert robot.client.categories == []
    learned = robot.client.teach_photos(images | {"tray": photos["tray"].taught[:1]})
    assert [(got.name, got.views_kept) for got in learned] == [("book", 3), ("tray", 1)]
    assert robot.client.learn("book")[0].views_kept == 2
    for kind, name in {srv.LearnUpload: "learn_upload", srv.UploadViews: "upload_views"}.items():
        assert robot.probe.call(kind, name, upload_id="x").error_code == ErrorCode.INVALID_REQUEST


def test_the_reply_says_that_the_views_were_staged(robot, photos):
    robot.client.add_views("book", photos["book"].taught[:2])
    with robot.probe.streaming(photos["book"].taught):
        robot.client.add_views("book")
    said = learn(robot, "book").message
    assert "(staged earlier, from given images and the camera's track 1), as lesson " in said
