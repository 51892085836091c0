import inspect
import shutil

import pytest
from demo_photos import tote
from docstrings import run_example, unexplained, with_members

import recall_core
from recall_core import RecallError, Recognizer, bench
from recall_core.model.store import ModelStore
from recall_core.networks.backbones.engine import Engine

NAMES = {name: getattr(recall_core, name) for name in recall_core.__all__}
ERRORS = [kind for kind in NAMES.values() if issubclass(kind, RecallError)]
CORE = with_members([kind for kind in NAMES.values() if kind not in ERRORS])
CORE["RecallError"] = RecallError
PLUGINS = {name: getattr(bench, name) for name in bench.__all__}


@pytest.mark.parametrize("name", [*CORE, *PLUGINS])
def test_each_argument_and_field_is_explained(name):
    assert not unexplained((CORE | PLUGINS)[name])


def test_each_error_says_what_it_means():
    assert len({inspect.getdoc(kind) for kind in ERRORS}) == len(ERRORS)


@pytest.mark.parametrize("name", PLUGINS)
def test_the_plugin_interfaces_examples_run(name):
    run_example(name, PLUGINS[name], dict(PLUGINS))


@pytest.fixture(scope="module")
def taught(photos, tmp_path_factory):
    store = ModelStore.open(tmp_path_factory.mktemp("taught"), "resnet50-s34")
    backbone = Engine("resnet50-s34", "cpu")
    for name in ("book", "scissors"):
        Recognizer(store, backbone).teach({name: photos[name].taught[:8]})
    return store.folder, backbone


@pytest.mark.weights
@pytest.mark.parametrize("name", CORE)
def test_the_example_runs(name, taught, photos, tmp_path, monkeypatch):
    folder, backbone = taught
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("recall_core.model.store.DEFAULT_BACKBONE", backbone.id.name)  # quicker
    given = {
        "recognizer": Recognizer(ModelStore(shutil.copytree(folder, "taught")), backbone, "cpu"),
        "photos": {name: views.taught[:8] for name, views in photos.items()},
        "new_photo": photos["book"].asked[0],
        "scene": tote().image,
    }
    run_example(name, CORE[name], NAMES | given)
