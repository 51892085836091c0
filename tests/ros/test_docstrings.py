import pytest
from docstrings import run_example, unexplained, with_members
from tiny_networks import exported_squares

from recall_ros.client import RecallClient

CLIENT = with_members([RecallClient])


@pytest.fixture(scope="module")
def robot(running, photos, tmp_path_factory):
    """Its backbone only averages colours, which is enough for these few objects, and quick."""
    backbone = exported_squares(tmp_path_factory.mktemp("own") / "squares")
    with running(backbone=backbone) as robot, robot.probe.streaming(photos["book"].taught):
        yield robot


@pytest.mark.parametrize("name", CLIENT)
def test_each_argument_is_explained_and_the_example_runs(
    name, robot, photos, tmp_path, monkeypatch
):
    assert not unexplained(CLIENT[name])
    robot.client.clear_views()
    robot.client.forget_all()
    for known in ("book", "scissors"):
        robot.knows(photos, known)
    monkeypatch.chdir(tmp_path)
    given = {
        "RecallClient": RecallClient,
        "namespace": robot.namespace,
        "robot": robot.client,
        "photos": {name: views.taught[:8] for name, views in photos.items()},
        "new_photo": photos["book"].asked[0],
    }
    run_example(name, CLIENT[name], given)
