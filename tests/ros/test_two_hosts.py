"""The graph split over two hosts: network namespaces joined by one cable, with nothing shared."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from graph import Graph
from probe import until

PRIVATE = "mount -t tmpfs tmpfs /dev/shm && mount -t tmpfs tmpfs $0 && echo && exec cat"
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


def new_host(stack, disk):
    """Return the command prefix that runs a program there. The host ends with its input."""
    command = ["unshare", "--net", "--mount", "sh", "-c", PRIVATE, disk]
    host = stack.enter_context(
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    )
    if not host.stdout.readline():
        pytest.skip("making network namespaces needs root")
    enter = ["nsenter", f"--target={host.pid}", "--net", "--mount"]
    return host.pid, [*enter, "env", "ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET", "ROS_LOCALHOST_ONLY=0"]


def test_the_classifier_gets_its_model_from_another_host(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    graph = Graph("split", tmp_path, model_dir=disk / "model")
    with ExitStack() as stack:
        (_, robot), (server_pid, server) = new_host(stack, disk), new_host(stack, disk)
        cable = f"ip link add eth0 type veth peer name eth0 netns {server_pid}"
        subprocess.run([*robot, *cable.split()], check=True)
        for number, host in enumerate([robot, server], 1):
            up = f"ip link set lo up; ip addr add 192.0.2.{number}/24 dev eth0; ip link set eth0 up"
            subprocess.run([*host, "sh", "-ec", up], check=True)
        stack.callback(graph.stop)
        graph.start(["camera", "classifier"], robot)
        graph.start(["feature", "learner"], server)
        until(graph.ready, "the nodes")
        tools = f"{Path(__file__).parents[2] / 'tools'}:{os.environ.get('PYTHONPATH', '')}"
        operator = [*robot, f"PYTHONPATH={tools}", sys.executable, "-c", OPERATOR]
        assert subprocess.check_output(operator, text=True, timeout=180).split() == ["a", "b"]
        listed = [
            subprocess.check_output([*host, "ls", disk], text=True) for host in (robot, server)
        ]
        assert listed == ["", "model\n"]
        # The transport's shared memory has held crops, and must not outlive the nodes.
        assert graph.stop() == [0, 0, 0, 0]
        for host in (robot, server):
            left = subprocess.check_output([*host, "ls", "/dev/shm"], text=True)
            assert "fastrtps" not in left and "fastdds" not in left
