"""Graphs on two hosts: network namespaces joined by one cable, with nothing shared."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from graph import Graph, executable
from hosts import hosts_on_a_switch
from made_up import TINY, model_of
from probe import until

from recall_core.model.model import Model
from recall_core.model.store import ModelStore

OPERATOR = """
from demo_photos import tote_photos
from probe import Probe
from recall_ros.srv import LearnNewCategories

probe, photos = Probe("split"), list(tote_photos().values())[4:6]
probe.labels_of(photos[0].taught[0])
for name, own in zip("ab", photos):
    with probe.streaming(own.taught):
        reply = probe.call(LearnNewCategories, "learn_new_categories", names=[name], views=8)
print(*(probe.labels_of(own.asked[0], reply.model_version).labels[0].name for own in photos))
probe.close()
"""
ASKER = """
from made_up import TINY
from ros_features import frame_of
from probe import Probe

probe = Probe("b")
labelled = probe.labels_of(frame_of(TINY, "cup", "car"), 3, topic="tracks")
print(*(label.name for label in labelled.labels))
probe.close()
"""


def two_hosts(stack, disk):
    discovery = ["ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET", "ROS_LOCALHOST_ONLY=0"]
    return [[*host, *discovery] for host in hosts_on_a_switch(stack, 2, disk)]


def output_of(script, host):
    tests = Path(__file__).parents[1]
    path = f"{tests}:{tests.parent / 'tools'}:{os.environ.get('PYTHONPATH', '')}"
    command = [*host, f"PYTHONPATH={path}", sys.executable, "-c", script]
    return subprocess.check_output(command, text=True, timeout=180).split()


def test_the_classifier_gets_its_model_from_another_host(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    graph = Graph("split", tmp_path, model_dir=disk / "model")
    with ExitStack() as stack:
        robot, server = two_hosts(stack, disk)
        stack.callback(graph.stop)
        graph.start(["camera", "classifier"], robot)
        graph.start(["feature", "learner"], server)
        until(graph.ready, "the nodes")
        assert output_of(OPERATOR, robot) == ["a", "b"]
        listed = [
            subprocess.check_output([*host, "ls", disk], text=True) for host in (robot, server)
        ]
        assert listed == ["", "model\n"]
        # The transport's shared memory has held crops, and must not outlive the nodes.
        assert graph.stop() == [0, 0, 0, 0]
        for host in (robot, server):
            left = subprocess.check_output([*host, "ls", "/dev/shm"], text=True)
            assert "fastrtps" not in left and "fastdds" not in left


def test_two_graphs_sync_across_hosts(tmp_path):
    base, graphs = model_of(["cup", "car", "cow"]), []
    edits = {"a": lambda model: model.renamed("cup", "mug"), "b": lambda m: m.without(["cow"])}
    for name, edit in edits.items():
        graphs.append(Graph(name, tmp_path / name))
        store = ModelStore(tmp_path / name / "model", Model.empty("analytic", TINY))
        store.take([base])
        store.change(edit)
    (disk := tmp_path / "disk").mkdir()
    with ExitStack() as stack:
        hosts = two_hosts(stack, disk)
        for graph, host, more in zip(graphs, hosts, ([], ["classifier"]), strict=True):
            stack.callback(graph.stop)
            graph.start(["learner", *more], host)
        until(lambda: all("categories" in graph.log() for graph in graphs), "the learners")
        sync = [*hosts[0], executable("sync"), "a", "b", "--folder", tmp_path / "fleet"]
        subprocess.run(sync, check=True, timeout=180)
        assert output_of(ASKER, hosts[1]) == ["mug", "car"]
    for folder in ("a/model", "b/model", "fleet"):
        assert ModelStore(tmp_path / folder).model.views == {"mug": 12, "car": 12}
