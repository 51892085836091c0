"""Graphs on two hosts: network namespaces joined by one cable, with nothing shared."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from graph import Graph
from hosts import hosts_on_a_switch
from probe import until

from recall_core import Recognizer
from recall_core.model.store import ModelStore

DISCOVERY = ["ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET", "ROS_LOCALHOST_ONLY=0"]
OPERATOR = """
import subprocess, sys
from demo_photos import tote_photos
from graph import executable
from probe import Probe
from recall_ros.srv import LearnNewCategories

probe, photos = Probe("split"), list(tote_photos().values())[4:7]
probe.labels_of(photos[0].taught[0])
for name, own in zip("ab", photos):
    with probe.streaming(own.taught):
        asked = {"names": [name], "views": 8, "confirm": True}
        reply = probe.call(LearnNewCategories, "learn_new_categories", **asked)
print(*(probe.labels_of(own.asked[0], reply.model_version).labels[0].name for own in photos[:2]))
sync = [executable("sync"), "split", "other", "--folder", sys.argv[1]]
subprocess.run(sync, stdout=sys.stderr, check=True)
print(probe.labels_of(photos[2].asked[0], reply.model_version + 1).labels[0].name)
probe.close()
"""


def output_of(host, *command):
    tests = Path(__file__).parents[1]
    path = f"{tests}:{tests.parent / 'tools'}:{os.environ.get('PYTHONPATH', '')}"
    return subprocess.check_output([*host, f"PYTHONPATH={path}", *command], text=True, timeout=240)


def test_a_graph_split_over_two_hosts_learns_labels_and_syncs_with_another(
    exported, photos, tmp_path
):
    (disk := tmp_path / "disk").mkdir()
    split = Graph("split", tmp_path, "resnet50", model_dir=disk / "model", backbone=exported)
    other = Graph("other", tmp_path / "other")
    Recognizer.open(tmp_path / "other/model", backbone=exported).teach({"c": photos["tray"].taught})
    with ExitStack() as stack:
        robot, server = ([*host, *DISCOVERY] for host in hosts_on_a_switch(stack, 2, disk))
        stack.callback(split.stop)
        stack.callback(other.stop)
        split.start(["camera", "classifier"], robot)
        split.start(["feature", "learner"], server)
        other.start(["learner"], robot)
        until(lambda: split.ready() and "categories" in other.log(), "the nodes")
        labelled = output_of(robot, sys.executable, "-c", OPERATOR, tmp_path / "fleet")
        assert labelled.split() == ["a", "b", "c"]
        assert [output_of(host, "ls", disk) for host in (robot, server)] == ["", "model\n"]
        # The transport's shared memory has held crops, and must not outlive the nodes.
        assert split.stop() + other.stop() == [0] * 5
        for host in (robot, server):
            left = output_of(host, "ls", "/dev/shm")
            assert "fastrtps" not in left and "fastdds" not in left
    for folder in ("other/model", "fleet"):
        assert sorted(ModelStore(tmp_path / folder).model.views) == ["a", "b", "c"]
