import signal
from pathlib import Path

import psutil
import pytest
from made_up import table_with
from probe import until
from ros_images import millimetres


def test_it_takes_up_the_backbone_of_a_learner_that_comes_later(running, photos):
    with running(["feature", "classifier"]) as robot:
        assert "resnet50-s34" in robot.status("feature", "running").backbone
        robot.graph.parameters["backbone"] = "dinov2-small"
        robot.graph.start(["learner"])
        until(lambda: "dinov2-small runs on" in robot.graph.log("feature"), "the other backbone")
        robot.knows(photos, "book", "tray")
        assert robot.status("feature", "running").precision in ("fp32", "fp16")


def test_labels_go_on_while_the_backbone_hangs_and_names_return_after_any_restart(
    running, exported, photos
):
    frame, _ = table_with((photos["book"].asked[0], 30, 0.9), (photos["tray"].asked[0], 200, 0.7))
    other, _ = table_with((photos["tray"].asked[0], 30, 0.9), (photos["book"].asked[0], 200, 0.7))
    depth = millimetres(frame.depth)

    def in_view():
        """From left to right, once both are described."""

        def both():
            labels = robot.probe.labels[-1].labels if robot.probe.labels else []
            return len(labels) == 2 and all(label.name for label in labels) and labels

        robot.probe.labels.clear()
        return sorted(until(both, "two names"), key=lambda label: label.region.roi.x_offset)

    with running(backbone=exported, crop_mode="tabletop", views=5) as robot:
        robot.client.teach_photos({"other": photos["soap"].taught})
        with robot.probe.streaming([frame.image], depth=depth):
            before = [label.region.track_id for label in in_view()]
            for name, track in zip(("book", "tray"), before, strict=True):
                robot.client.teach(name, track_id=track, timeout=60, confirm=True)
            robot.graph.processes["feature"].send_signal(signal.SIGSTOP)
            robot.graph.stop(["classifier"])
            robot.graph.start(["classifier"])
            try:
                assert [label.name for label in in_view()] == ["book", "tray"]
            finally:
                robot.graph.processes["feature"].send_signal(signal.SIGCONT)
        robot.graph.stop(["camera", "feature"])
        robot.graph.start(["camera", "feature"])
        with robot.probe.streaming([other.image], depth=depth):
            after = in_view()
    assert [label.name for label in after] == ["tray", "book"]
    assert not {label.region.track_id for label in after} & set(before)


@pytest.mark.parametrize("users_own", [False, True])
def test_the_camera_has_shared_memory_for_whole_frames(running, monkeypatch, users_own):
    if users_own:
        monkeypatch.setenv("FASTDDS_BUILTIN_TRANSPORTS", "DEFAULT")
    with running(["camera"]) as robot:
        robot.status("camera")
        maps = psutil.Process(robot.graph.processes["camera"].pid).memory_maps()
        large = [Path(m.path) for m in maps if m.path.startswith("/dev/shm") and m.size > 2**24]
        assert len(large) == (0 if users_own else 1)
    assert not any(file.exists() for file in large)
