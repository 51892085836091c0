import os
import subprocess
import sys
from pathlib import Path

import pytest

from recall_ros.base.shared_memory import DEFAULT_FILE, NAMES, VARIABLE, profile_environment

PROGRAM = """
import rclpy
from recall_ros.base import shared_memory

shared_memory.use_profile()
rclpy.init()
node = rclpy.create_node("sender")
segments = shared_memory.mark_segments()
print(max((shared_memory.SHARED / segment).stat().st_size for segment in segments))
node.destroy_node()
list(map(shared_memory.remove, segments))
"""
USERS_OWN = [*map(VARIABLE.format, NAMES), "FASTDDS_BUILTIN_TRANSPORTS"]


@pytest.fixture(autouse=True)
def no_profile(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in USERS_OWN:
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize("more", [{}, {"ROS_DISTRO": "humble", "ROS_LOCALHOST_ONLY": "1"}], ids=str)
def test_this_fast_dds_takes_the_profile_without_a_complaint(more):
    command, logs = [sys.executable, "-c", PROGRAM], {"ROS_LOG_DIR": "."}
    done = subprocess.run(command, env=os.environ | logs | more, capture_output=True, text=True)
    assert int(done.stdout) > 2**24
    assert "PROFILES_FILE" not in done.stderr


def test_on_humble_the_profile_opens_no_network_that_the_user_has_closed(monkeypatch):
    monkeypatch.setenv("ROS_DISTRO", "humble")
    for local, has_network in {"1": False, "0": True}.items():
        monkeypatch.setenv("ROS_LOCALHOST_ONLY", local)
        [file] = profile_environment().values()
        assert ("UDP" in Path(file).read_text()) == has_network


@pytest.mark.parametrize("name", USERS_OWN)
def test_a_users_own_transports_stay(monkeypatch, name):
    monkeypatch.setenv(name, "theirs")
    assert profile_environment() == {}


def test_only_the_default_file_that_this_fast_dds_reads_counts(tmp_path):
    [variable] = profile_environment()
    for name in sorted(NAMES, key=variable.startswith):
        (tmp_path / DEFAULT_FILE.format(name)).touch()
        assert bool(profile_environment()) != variable.startswith(name)
