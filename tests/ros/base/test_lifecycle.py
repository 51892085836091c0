import re
import subprocess
from dataclasses import asdict
from pathlib import Path

import pytest
import yaml
from graph import Graph, executable

from recall_ros.base.settings import ALL_SETTINGS, NODE_SETTINGS
from recall_ros.msg import ErrorCode
from recall_ros.srv import LearnNewCategories

ROOT = Path(__file__).parents[3]


def move(robot, *transitions):
    for label in transitions:
        for node in NODE_SETTINGS:
            robot.move(node, label)


def test_a_lifecycle_manager_can_start_stop_and_reconfigure(running, photos, tmp_path):
    book = photos["book"].asked[0]
    with running(autostart=False) as robot:
        refused = robot.probe.call(LearnNewCategories, "learn_new_categories", names=["book"])
        assert refused.error_code == ErrorCode.NOT_READY
        move(robot, "configure", "activate")
        robot.knows(photos, "book")
        move(robot, "deactivate", "activate")
        assert robot.probe.labels_of(book).labels[0].name == "book"
        move(robot, "deactivate", "cleanup")
        assert robot.set("learner", model_dir=str(tmp_path)).successful
        move(robot, "configure", "activate")
        assert robot.client.classify([book])[0].name == ""
        move(robot, "shutdown")


@pytest.mark.parametrize(
    ("node", "parameters", "said"),
    [
        ("camera", {"source": "no.mp4"}, "no.mp4 does not exist"),
        ("camera", {"crop_mode": "middle"}, "crop_mode must be one of"),
        ("feature", {"backbone": "resnet51"}, "neither resnet50"),
    ],
)
def test_a_node_that_cannot_start_says_why_and_fails(tmp_path, node, parameters, said):
    graph = Graph("failing", tmp_path, **parameters)
    graph.start([node])
    try:
        assert graph.processes[node].wait(60) == 1
    finally:
        graph.stop()
    assert said in graph.log()
    assert "Traceback" not in graph.log()


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("crop_mod: tabletop\r\n    views: 9", ["no parameter 'crop_mod'", "no.mp4 does not"]),
        ("views: 9\r\n/**/camra_node:\r\n  ros__parameters: {max_rate: 1}", ["mean camera_node?"]),
        ("sync_tolerance: 1e-3\r\n    max_depth: 2\r\n    crop_mode: Center", ["no.mp4 does not"]),
        ("crop_mode: [", ["Couldn't parse params file"]),
    ],
)
def test_a_mistake_in_a_parameter_file_is_named(tmp_path, typed, said):
    file = tmp_path / "mine.yaml"
    file.write_text(f"\ufeff/**:\r\n  ros__parameters:\r\n    source: no.mp4\r\n    {typed}\r\n")
    command = [executable("camera_node"), "--ros-args", "--params-file", file]
    log = subprocess.run(command, capture_output=True, text=True, timeout=60).stderr
    assert all(words in log for words in said)
    assert "'views'" not in log
    assert "Traceback" not in log


def test_the_shipped_file_and_the_docs_list_every_parameter():
    shipped = yaml.safe_load((ROOT / "config" / "recall.yaml").read_text())
    sections = re.split(r"^## ", (ROOT / "docs" / "nodes.md").read_text(), flags=re.MULTILINE)
    for node, settings in ALL_SETTINGS.items():
        defaults = asdict(settings())
        assert shipped[f"/**/{node}_node"]["ros__parameters"] == defaults
        [section] = [text for text in sections if text.startswith(f"{node}_node")]
        assert [name for name in defaults if f"`{name}`" not in section] == ["autostart"]
