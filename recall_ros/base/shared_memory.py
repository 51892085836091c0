"""Fast DDS's shared memory: our profile for it, and what a killed node leaves in it."""

import fcntl
import os
import re
from contextlib import suppress
from pathlib import Path

from ament_index_python.packages import get_package_share_path

PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
USERS_OWN = (PROFILE, "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS")
SHARED = Path("/dev/shm")
MARK = "recall_ros_owns_"


def use_profile() -> None:
    """Call before ROS starts. Transports that the user has set up stay as they are."""
    if (
        os.environ.keys().isdisjoint(USERS_OWN)
        and not Path("DEFAULT_FASTRTPS_PROFILES.xml").exists()
    ):
        os.environ[PROFILE] = str(get_package_share_path("recall_ros") / "config" / "fastdds.xml")


def mark_segments() -> list[str]:
    """Note which segments are this process's, for `remove_abandoned` to know them after a kill."""
    segments = []
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            # Fast DDS keeps a segment's `_el` file locked for as long as its owner lives.
            own = re.fullmatch(r"(fastrtps_[0-9a-f]+)_el", descriptor.readlink().name)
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
    for mark in SHARED.glob(f"{MARK}fastrtps_*"):
        segment = mark.name.removeprefix(MARK)
        with suppress(OSError):  # its node lives, or is another user's
            with suppress(FileNotFoundError), (SHARED / f"{segment}_el").open() as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            remove(segment)
