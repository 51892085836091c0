import os

import pytest
from demo_photos import tote_photos
from hypothesis import settings

from recall_core.backbones.engine import Engine

# No test talks to a robot that happens to be on the network.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ.setdefault("ROS_DOMAIN_ID", str(30 + os.getpid() % 70))
# Otherwise a NumPy number in a float field is sent as 0.0.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def engine():
    return Engine("resnet50", "cpu", "fp32")


@pytest.fixture(scope="session")
def photos():
    """Views of eight real objects, under short names."""
    short = ["traps", "wipes", "book", "soap", "spoons", "scissors", "tray", "socks"]
    return dict(zip(short, tote_photos().values(), strict=True))
