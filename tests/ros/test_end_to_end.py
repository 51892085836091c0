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


def teach_one_by_one(probe, objects):
    for name, own in objects.items():
        with probe.streaming(own.taught):
            reply = probe.call(LearnNewCategories, "learn_new_categories", names=[name])
        assert reply.success, reply.message
    return reply.model_version


def teach_two_sequences(probe, objects):
    for names in (list(objects)[:2], list(objects)[2:]):
        for name in names:
            with probe.streaming(objects[name].taught):
                assert probe.call(AddViews, "add_views", name=name).success
        reply = probe.call(LearnNewCategories, "learn_new_categories", names=names)
        assert reply.success, reply.message
    return reply.model_version


@pytest.mark.parametrize(
    ("method", "teach"), [("", teach_one_by_one), ("recall-var-reg", teach_two_sequences)]
)
def test_what_is_taught_is_labelled_also_after_a_restart(running, objects, method, teach):
    with running(method=method) as robot:
        [before] = robot.probe.labels_of(objects[next(iter(objects))].asked[0]).labels
        assert (before.name, before.known) == ("", False)
        version = teach(robot.probe, objects)

        def labels():
            views = [view for own in objects.values() for view in own.asked]
            found = [robot.probe.labels_of(view, version).labels[0] for view in views]
            return [(label.name, label.known) for label in found]

        expected = [(name, True) for name, own in objects.items() for _ in own.asked]
        assert labels() == expected
        assert robot.graph.stop() == [0, 0, 0, 0]
        robot.graph.parameters["method"] = ""  # the model decides
        robot.graph.start()
        assert labels() == expected
        assert robot.infos[-1].method == (method or "analytic")
