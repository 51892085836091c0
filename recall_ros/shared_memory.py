"""Our Fast DDS profile, for a process that sends images."""

import os
from pathlib import Path

from ament_index_python.packages import get_package_share_path

PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
USERS_OWN = (PROFILE, "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS")


def use_profile() -> None:
    """Call before ROS starts. Transports that the user has set up stay as they are."""
    if (
        os.environ.keys().isdisjoint(USERS_OWN)
        and not Path("DEFAULT_FASTRTPS_PROFILES.xml").exists()
    ):
        os.environ[PROFILE] = str(get_package_share_path("recall_ros") / "config" / "fastdds.xml")
