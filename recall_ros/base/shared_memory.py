"""Fast DDS's shared memory: our profile for it, and what a killed node leaves in it."""

import fcntl
import os
import re
from contextlib import suppress
from pathlib import Path

from ament_index_python.packages import PackageNotFoundError, get_package_share_path

# Fast DDS 2 (Humble, Jazzy) calls itself fastrtps in all these names, and 3 (Kilted) fastdds.
NAMES = ("FASTRTPS", "FASTDDS")
VARIABLE, DEFAULT_FILE = "{}_DEFAULT_PROFILES_FILE", "DEFAULT_{}_PROFILES.xml"
SEGMENT = r"fast(?:rtps|dds)_[0-9a-f]+"
SHARED = Path("/dev/shm")
MARK = "recall_ros_owns_"


def profile_environment() -> dict[str, str]:
    """What gives a sender of frames our profile. Empty if the user has set up the transports."""
    users_own = ["FASTDDS_BUILTIN_TRANSPORTS", *map(VARIABLE.format, NAMES)]
    if any(map(os.environ.get, users_own)) or Path(DEFAULT_FILE.format(_name())).exists():
        return {}
    # Humble adds a transport for loopback to a profile's, where ours would reach the network.
    local = os.environ.get("ROS_DISTRO") == "humble" and os.environ.get("ROS_LOCALHOST_ONLY") == "1"
    file = "fastdds-localhost.xml" if local else "fastdds.xml"
    return {VARIABLE.format(_name()): str(get_package_share_path("recall_ros") / "config" / file)}


def use_profile() -> None:
    """Call before ROS starts."""
    os.environ.update(profile_environment())


def _name() -> str:
    """Setting both variables would do, but for Kilted's warning about the old one."""
    with suppress(PackageNotFoundError, OSError):
        if (
            b">fastdds<"
            in (get_package_share_path("rmw_fastrtps_cpp") / "package.xml").read_bytes()
        ):
            return "FASTDDS"
    return "FASTRTPS"


def mark_segments() -> list[str]:
    """Note which segments are this process's, for `remove_abandoned` to know them after a kill."""
    segments = []
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            # Fast DDS keeps a segment's `_el` file locked for as long as its owner lives.
            own = re.fullmatch(f"({SEGMENT})_el", descriptor.readlink().name)
            if own and "lock:" in Path("/proc/self/fdinfo", descriptor.name).read_text():
                segments.append(own[1])
                (SHARED / f"{MARK}{own[1]}").touch()
    return segments


def remove(segment: str) -> None:
    for name in (segment, f"{segment}_el", f"{MARK}{segment}"):
        with suppress(OSError):
            (SHARED / name).unlink()


def remove_abandoned() -> None:
    """They hold the last frames, and each respawn would leave more. Others' are left alone."""
    for mark in SHARED.glob(f"{MARK}fast*"):
        segment = mark.name.removeprefix(MARK)
        with suppress(OSError):  # its node lives, or is another user's
            with suppress(FileNotFoundError), (SHARED / f"{segment}_el").open() as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            remove(segment)
