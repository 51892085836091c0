import os
import signal
import subprocess

import pytest
from PIL import Image
from probe import Probe, until

from recall_ros.srv import LearnNewCategories


@pytest.mark.parametrize("preset", [[], ["preset:=find"]])
def test_the_readmes_lines(photos, tmp_path, preset):
    if not os.environ.get("RECALL_REQUIRE_STOCK_ROS"):
        pytest.importorskip("launch_ros", reason="ros2 launch comes only with a stock ROS 2")
    Image.fromarray(photos["book"].asked[0]).save(tmp_path / "book.png")
    arguments = [
        f"source:={tmp_path}/book.png",
        f"model_dir:={tmp_path}/007",
        "namespace:=launched",
        *preset,
    ]
    command = ["ros2", "launch", "--noninteractive", "recall_ros", "recall.launch.py", *arguments]
    launch = subprocess.Popen(command)
    probe = Probe("launched")
    try:
        until(lambda: probe.labels, "labels")
        assert (probe.labels[-1].labels[0].region.track_id > 1) == bool(preset)
        assert probe.call(LearnNewCategories, "learn_new_categories", names=["mug"]).success
        until(lambda: "mug" in [label.name for label in probe.labels[-1].labels], "the new label")
    finally:
        probe.close()
        launch.send_signal(signal.SIGINT)
        assert launch.wait(30) == 0
    assert (tmp_path / "007" / "model.safetensors").is_file()
