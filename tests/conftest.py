import gc
import os

import numpy as np
import pytest
from demo_photos import tote_photos
from hypothesis import HealthCheck, settings
from platformdirs import user_cache_path
from tiny_networks import exported_squares

from recall_core.networks.backbones.engine import Engine
from recall_core.networks.backbones.preprocess import resize
from recall_core.perception.finders.objects.finder import ObjectFinder

# No test talks to a robot that happens to be on the network.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
if os.environ.get("ROS_DISTRO") == "humble":  # it lacks that variable; later ones warn of this
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
os.environ.setdefault("ROS_DOMAIN_ID", str(30 + os.getpid() % 70))
if worker := os.environ.get("PYTEST_XDIST_WORKER"):  # nor to another worker's graph
    domain = int(os.environ["ROS_DOMAIN_ID"]) + int(worker.removeprefix("gw"))
    os.environ["ROS_DOMAIN_ID"] = str(30 + domain % 70)
# Otherwise a NumPy number in a float field is sent as 0.0.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
# The downloaded weights stay in reach of a test that has a cache of its own.
os.environ.setdefault("HF_HOME", str(user_cache_path("huggingface")))

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],  # it would time the machine
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        if {"engine", "finder"} & set(item.fixturenames):
            item.add_marker("weights")
    # The long files go first, so that no worker is left alone with one at the end.
    items.sort(
        key=lambda item: (
            not item.parent.get_closest_marker("weights"),
            not item.nodeid.startswith("tests/ros/"),
        )
    )


@pytest.fixture(autouse=True)
def quick_collections():
    """Each benchmark run collects garbage, which would walk through all of torch every time."""
    gc.freeze()


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def exported(tmp_path, own_cache):
    """The folder of somebody's own backbone."""
    return exported_squares(tmp_path / "squares")


@pytest.fixture(scope="session")
def engine():
    return Engine("resnet50", "cpu", "fp32")


@pytest.fixture(scope="session")
def finder():
    return ObjectFinder(device="cpu")


@pytest.fixture(scope="session")
def photos():
    """Views of eight real objects, under short names."""
    short = ["traps", "wipes", "book", "soap", "spoons", "scissors", "tray", "socks"]
    return dict(zip(short, tote_photos().values(), strict=True))


@pytest.fixture(scope="session")
def objects(photos):
    """Eight real objects x six views x 32 x 32 x 3."""
    return np.array([[resize(view, 32) for view in views.taught[:6]] for views in photos.values()])
