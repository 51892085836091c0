import re
import shutil
import signal
import threading
import time
from pathlib import Path

import pytest
from graph import Graph
from PIL import Image
from probe import until

from recall_core import BusyError
from recall_core.model import store as model_store
from recall_core.model.store import ModelStore
from recall_ros.base.shared_memory import SEGMENT
from recall_ros.convert.errors import NotReadyError


@pytest.fixture(scope="module")
def robot(running, photos, tmp_path_factory):
    source = tmp_path_factory.mktemp("source") / "book.png"
    Image.fromarray(photos["book"].asked[0]).save(source)
    with running(source=source, source_rate=3) as robot:
        robot.knows(photos, "book")
        yield robot


def kill(robot, *nodes):
    for node in nodes:
        process = robot.graph.processes.pop(node)
        process.kill()
        process.wait()


def labelled(robot, name):
    time.sleep(0.2)  # for what was under way
    robot.probe.labels.clear()
    until(lambda: robot.probe.labels and robot.probe.labels[-1].labels[0].name == name, name)
    return robot.probe.labels[-1]


def renamed(folder, new):
    return ModelStore(folder).change(lambda model: model.renamed(next(iter(model.views)), new))


@pytest.mark.parametrize("nodes", [("feature", "learner"), ("classifier", "camera")], ids=str)
def test_labels_resume_with_the_newest_model_after_a_kill(robot, nodes):
    """One of the two is back while the other is still away."""
    maps = "".join(Path(f"/proc/{robot.graph.processes[n].pid}/maps").read_text() for n in nodes)
    kill(robot, *nodes)
    name = f"<b>杯子 {nodes[0]}"
    if "learner" in nodes:
        renamed(robot.graph.parameters["model_dir"], name)
    else:
        robot.client.rename(robot.client.categories[0], name)
    for node in nodes:
        robot.graph.start([node])
        robot.status(node)
    labelled(robot, name)
    until(lambda: robot.client.categories == [name], "the client to find the learner")
    segments = set(re.findall(f"/dev/shm/{SEGMENT}$", maps, re.MULTILINE))
    assert sum(not Path(segment).exists() for segment in segments) >= len(nodes)


def test_a_call_to_a_killed_learner_ends_and_a_backup_of_the_same_version_counts(robot, tmp_path):
    folder = robot.graph.parameters["model_dir"]
    backup = shutil.copytree(folder, tmp_path / "backup")
    robot.client.rename(robot.client.categories[0], "007")
    version = labelled(robot, "007").model_version
    assert renamed(backup, "=1+1").version == version

    def restore():
        kill(robot, "learner")
        shutil.copytree(backup, folder, dirs_exist_ok=True)
        robot.graph.start(["learner"])

    crash = threading.Timer(1, restore)
    crash.start()
    with pytest.raises(NotReadyError, match="ended during the call"):
        robot.client.teach("endless", views=1000, timeout=600)
    crash.join()
    assert labelled(robot, "=1+1").model_version == version


def test_a_second_writer_is_refused_beside_a_learner(robot, tmp_path, monkeypatch):
    folder = robot.graph.parameters["model_dir"]
    monkeypatch.setattr(model_store, "LOCK_WAIT_SECONDS", 0.1)
    with pytest.raises(BusyError, match="use its services"):
        renamed(folder, "never")
    second = Graph("second", tmp_path, model_dir=folder)
    second.start(["learner"])
    assert second.processes["learner"].wait(60) == 1
    assert "another process is changing the model" in second.log()


@pytest.mark.parametrize("library", ["numpy", "onnxruntime"])
def test_ctrl_c_while_the_nodes_start(tmp_path, library):
    graph = Graph("interrupted", tmp_path, backbone="resnet50")
    graph.start(["feature"])
    maps = Path(f"/proc/{graph.processes['feature'].pid}/maps")
    until(lambda: library in maps.read_text(), f"{library} to load")
    graph.processes["feature"].send_signal(signal.SIGINT)  # launch sends a second one
    assert graph.stop() == [0]
    assert "Traceback" not in graph.log()
