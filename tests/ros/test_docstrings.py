import pytest
from docstrings import run_example, unexplained, with_members
from probe import until
from tiny_networks import exported_squares

from recall_ros.client import RecallClient

CLIENT = with_members([RecallClient])


@pytest.fixture(scope="module")
def robot(running, photos, tmp_path_factory):
    """Its backbone only averages colours, which is enough for these few objects, and quick."""
    backbone = exported_squares(tmp_path_factory.mktemp("own") / "squares")
    with running(backbone=backbone) as robot, robot.probe.streaming(photos["book"].taught):
        yield robot


@pytest.fixture(scope="module")
def taught(robot, photos):
    robot.knows(photos, "book", "scissors")
    return robot.client.give_model()


@pytest.mark.parametrize("name", CLIENT)
def test_each_argument_is_explained(name):
    assert not unexplained(CLIENT[name])


@pytest.mark.parametrize("name", CLIENT)
def test_the_example_runs(name, robot, taught, photos, tmp_path, monkeypatch):
    robot.client.clear_views()
    robot.client.take_model(taught, replace=True)
    until(lambda: robot.client.classify(photos["book"].asked[:1])[0].name == "book", "the model")
    monkeypatch.chdir(tmp_path)
    given = {
        "RecallClient": RecallClient,
        "namespace": robot.namespace,
        "robot": robot.client,
        "photos": {name: views.taught[:8] for name, views in photos.items()},
        "new_photo": photos["book"].asked[0],
    }
    run_example(name, CLIENT[name], given)
