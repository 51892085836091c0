"""A graph on siglip2-base, fitted to its site while it runs."""

import subprocess

import pytest
from graph import executable
from PIL import Image

from recall_core.errors import InvalidInputError
from recall_ros import srv
from recall_ros.msg import ErrorCode


@pytest.fixture(scope="module")
def robot(running, photos):
    with running(backbone="siglip2-base", views=5) as robot:
        with robot.probe.streaming(photos["book"].taught[:1]):
            assert robot.client.teach("book").views_kept == 1
        yield robot


@pytest.fixture
def site(photos):
    """The robot is to tell the book from the same book in other colours."""
    book = photos["book"]
    return {"book": book.taught[:1], "other": [view[..., ::-1] for view in book.asked]}


def known(robot, site):
    return [label.known for label in robot.client.classify([*site["book"], *site["other"]])]


def test_one_view_tells_the_book_from_other_things(robot, photos):
    labels = robot.client.classify([photos[name].asked[0] for name in photos])
    assert [label.known for label in labels] == [name == "book" for name in photos]


def test_the_command_calibrates_and_undo_takes_it_back(robot, site, tmp_path):
    for name, images in site.items():
        (tmp_path / name).mkdir()
        for number, image in enumerate(images):
            Image.fromarray(image).save(tmp_path / name / f"{number}.png")
    command = [executable("calibrate"), tmp_path, "--namespace", robot.namespace]
    assert "0% of 3 untaught" in subprocess.check_output(command, text=True)
    assert known(robot, site) == [True, False, False, False]
    robot.client.undo()
    assert all(known(robot, site))


def test_staged_views_calibrate_too_and_reset_removes_it(robot, site):
    refused = robot.probe.call(srv.Calibrate, "calibrate")
    assert refused.error_code == ErrorCode.TOO_FEW_VIEWS
    for name, images in site.items():
        robot.client.add_views(name, images)
    report = robot.client.calibrate(false_alarms=0.25)
    assert (report.untaught_known_before, report.untaught_known) == (1, 0)
    assert (report.right_and_known, report.enough_photos) == (1, True)
    robot.client.reset_calibration()
    assert all(known(robot, site))
    with pytest.raises(InvalidInputError, match="no calibration"):
        robot.client.reset_calibration()
