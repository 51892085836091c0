"""Camera frames in, labels out, through the services alone."""

import pytest
from demo_photos import Photos
from real_data import DATA

from recall_core.media.images import find_categories, read_image
from recall_ros.srv import AddViews, LearnNewCategories


@pytest.fixture(scope="module")
def objects(photos):
    """Four kinds from ETH-80, whose test objects are never in train; without it, the demo's."""
    if not (DATA / "eth80").is_dir():
        return {name: photos[name] for name in ("book", "scissors", "spoons", "tray")}
    train, test = (find_categories(DATA / "eth80" / part) for part in ("train", "test"))
    return {
        name: Photos(
            list(map(read_image, train[name][::14])), list(map(read_image, test[name][9::21]))
        )
        for name in ("apple", "car", "cow", "cup")
    }


def labels(probe, objects, version):
    views = [view for own in objects.values() for view in own.asked]
    found = [probe.labels_of(view, version).labels[0] for view in views]
    return [(label.name, label.known) for label in found]


def all_known(objects):
    return [(name, True) for name, own in objects.items() for _ in own.asked]


def test_what_is_taught_one_by_one_is_labelled(running, objects):
    with running() as robot:
        [before] = robot.probe.labels_of(objects[next(iter(objects))].asked[0]).labels
        assert (before.name, before.known) == ("", False)
        for name, own in objects.items():
            with robot.probe.streaming(own.taught):
                reply = robot.probe.call(LearnNewCategories, "learn_new_categories", names=[name])
            assert reply.success, reply.message
        assert labels(robot.probe, objects, reply.model_version) == all_known(objects)
        assert robot.infos[-1].method == "analytic"


def test_the_papers_sequences_are_labelled_and_the_model_decides_after_a_restart(running, objects):
    # At the default threshold, this backbone misses a car that it has not seen.
    with running(method="recall-var-reg", known_threshold=0.35) as robot:
        for names in (list(objects)[:2], list(objects)[2:]):
            for name in names:
                with robot.probe.streaming(objects[name].taught):
                    assert robot.probe.call(AddViews, "add_views", name=name).success
            reply = robot.probe.call(LearnNewCategories, "learn_new_categories", names=names)
            assert reply.success, reply.message
        assert labels(robot.probe, objects, reply.model_version) == all_known(objects)
        assert robot.graph.stop() == [0, 0, 0, 0]
        robot.graph.parameters["method"] = ""
        robot.graph.start()
        assert labels(robot.probe, objects, reply.model_version) == all_known(objects)
        assert robot.infos[-1].method == "recall-var-reg"
