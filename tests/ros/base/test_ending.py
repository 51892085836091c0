"""A node's process ends promptly, and says whether starting it again could help."""

import signal
import subprocess
import sys

import pytest
from graph import Graph

from recall_ros.launching.faults import fatal_cause

STUCK = """
import ctypes, time
from recall_ros.base.ending import Ending

class Node:
    def destroy_node(self):
        ctypes.PyDLL(None).sleep(600)  # holds the GIL, as rclpy does

ending = Ending()
print(flush=True)
while not (ending.asked and {answers}):
    time.sleep(0.01)
ending.leave(0, Node())
"""


@pytest.mark.parametrize(("answers", "sent"), [(True, signal.SIGINT), (False, signal.SIGTERM)])
def test_a_process_that_is_stuck_ends_all_the_same(answers, sent):
    command = [sys.executable, "-c", STUCK.format(answers=answers)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(sent)
        try:
            assert process.wait(60) == 0
        finally:
            process.kill()


def ended(tmp_path, node, **parameters):
    graph = Graph("faulty", tmp_path, "resnet50", **parameters)
    graph.start([node])
    try:
        assert graph.processes[node].wait(90) == 1
    finally:
        graph.stop()
    assert "Traceback" not in graph.log()
    return graph.log()


@pytest.mark.parametrize(
    ("node", "parameters", "cause"),
    [
        ("classifier", {"known_threshold": 7.0}, "known_threshold must be from 0 to 1"),
        ("learner", {"model_dir": "~no-such-user/model"}, "~no-such-user is no user's home"),
        ("camera", {"source": "/no/such.mp4"}, "does not exist"),
        ("feature", {"backbone": "resnet51"}, "neither resnet50"),
    ],
)
def test_a_wrong_setting_is_fatal(tmp_path, node, parameters, cause):
    assert cause in fatal_cause(ended(tmp_path, node, **parameters).encode())


def test_a_failed_download_is_not_fatal(tmp_path, monkeypatch):
    for name in ("XDG_CACHE_HOME", "HF_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    log = ended(tmp_path, "feature", backbone="resnet50")
    assert "connect once" in log
    assert fatal_cause(log.encode()) is None


def test_a_webcam_that_is_not_plugged_in_is_waited_for(running):
    with running(["camera"], source=99) as robot:
        assert robot.status("camera", "webcam 99").input == "99"
