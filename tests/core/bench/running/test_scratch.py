import json
from contextlib import suppress

import numpy as np
import pytest
import safetensors.numpy
import torch
from cir_data import QUICK
from PIL import Image

from recall_core import RecallError
from recall_core.bench.data.stream import NO_BACKBONE, Stream
from recall_core.bench.running import limits
from recall_core.bench.running.plan import CHALLENGE
from recall_core.bench.running.registry import find_methods
from recall_core.bench.running.result import Result
from recall_core.bench.running.runner import Job, run
from recall_core.bench.running.settings import checked

SETTINGS = {
    "hat-cir": {"fragments": 2, "ensembles": 1, "contrastive_epochs": 1, "epochs": 1, "views": 0},
    "horde": {"extractors": 2, "epochs": 3, "passes": 2, "head_epochs": 3},
}


def job(name):
    settings = QUICK | SETTINGS.get(name, {"epochs": 1})
    return Job(name, name, checked(find_methods()[name].method, settings), 0, device="cpu")


@pytest.fixture
def stream(objects):
    """It starts with a lone class, and its third experience brings nothing new."""
    labels, sequences = np.arange(4), [[2], [0, 1, 2], [0, 2], [1, 3]]
    train, test = (part.reshape(-1, 32, 32, 3) for part in (objects[:4, :4], objects[:4, 4:]))
    counts = [[4] * len(classes) for classes in sequences]
    return Stream(
        NO_BACKBONE, train, labels.repeat(4), test, labels.repeat(2), sequences, 1, counts
    )


def stopping_at(experience):
    def progress(stage, done, total):
        if done == experience:
            raise KeyboardInterrupt

    return progress


def figures(result):
    return {
        k: v
        for k, v in vars(result).items()
        if k not in ("learn_seconds", "peak_memory_mb", "limits")
    }


@pytest.mark.parametrize("name", [name for name in CHALLENGE if name != "joint-scratch"])
def test_a_resumed_run_ends_like_an_unbroken_one(stream, tmp_path, name):
    with suppress(KeyboardInterrupt):
        run(job(name), stream, stopping_at(3), tmp_path)
    saved = sorted(tmp_path.iterdir())
    assert len(saved) == 3
    for tensor in safetensors.numpy.load_file(saved[1]).values():
        assert 12 not in tensor.shape  # the experience's number of images
    saved[2].write_bytes(saved[2].read_bytes()[:-9])

    started = []
    resumed = run(job(name), stream, lambda _, done, __: started.append(done), tmp_path)
    assert started == [2, 3, 4]
    assert figures(resumed) == figures(run(job(name), stream))
    assert resumed.kept_limits
    assert resumed.limits["stored_images"]["used"] == 0
    assert Result(**json.loads(json.dumps(vars(resumed)))) == resumed


def test_joint_training_is_one_experience_of_every_image(stream, tmp_path):
    def attempt():
        started = []
        result = run(job("joint-scratch"), stream, lambda _, *step: started.append(step), tmp_path)
        return result, started

    (first, started), (resumed, started_again) = attempt(), attempt()
    assert (started, started_again) == ([(0, 1), (1, 1)], [(1, 1)])
    [saved] = tmp_path.iterdir()
    assert all(16 not in tensor.shape for tensor in safetensors.numpy.load_file(saved).values())
    assert figures(resumed) == figures(first) == figures(run(job("joint-scratch"), stream))
    assert [accuracy is None for accuracy in first.accuracy_curve] == [True, True, True, False]
    assert resumed.kept_limits is False
    assert resumed.limits["stored_images"]["used"] == 16


def test_a_limit_is_kept_up_to_its_value():
    used = {"gpu_memory_mb": None, "stored_images": 0, "stored_representations": 200}
    for minutes, kept in {500: True, 501: False}.items():
        judged = limits.judged(**used, training_minutes=minutes)
        assert [usage["kept"] for usage in judged.values()] == [None, kept, True, True]


@pytest.fixture
def data(objects, tmp_path):
    for label, views in enumerate(objects[:4]):
        for number, view in enumerate(views):
            folder = tmp_path / "data" / ("train" if number < 4 else "test") / f"object {label}"
            folder.mkdir(parents=True, exist_ok=True)
            Image.fromarray(view).save(folder / f"{number}.png")
    return tmp_path / "data"


def test_strategies_and_features_share_a_stream(bench, data, squares, tmp_path, capsys):
    options = "--experiences 2 --experience-size 16 --first-occurrence 0.6 --repetition 1 "
    options += "--method dwgrnet,analytic --preset small --set epochs=30"
    results = bench("folder", data, "--backbone", squares, *options.split(), draw=True)
    runs = {run["method"]: run for run in results["runs"]}
    assert sum(map(len, results["sequences"])) > 4
    assert (runs["analytic"]["label"], runs["analytic"]["pretrained"]) == ("analytic", True)
    assert runs["analytic"]["final_accuracy"] > 60
    assert (runs["dwgrnet"]["label"], runs["dwgrnet"]["pretrained"]) == ("dwgrnet epochs=30", False)
    assert runs["dwgrnet"]["final_accuracy"] > 60
    assert runs["dwgrnet"]["decisions"]["+ feature norm"] == runs["dwgrnet"]["final_accuracy"]
    printed, page = capsys.readouterr().out, (tmp_path / "out/report.html").read_text()
    assert all(text in printed for text in ("broken: pretrained", "kept", "only mean"))
    assert all(text in page for text in ("analytic&nbsp;‡", "Stored images ≤ 0", "+ entropy"))
    assert (tmp_path / "out/stream.png").is_file()
    assert not list(tmp_path.rglob("*.safetensors"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--repetition 0.1 --sequence-size 2", "does not apply"),
        ("--first-occurrence 1 --experience-size 3", "cannot show its 4 classes"),
        ("--method horde --set side=4", "side of horde cannot be"),
        ("--method horde --device gpu", "device must be one of"),
        ("--precision int4", "precision must be one of"),
        pytest.param(
            "--method cir --device cuda",
            "torch finds no GPU",
            marks=pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU"),
        ),
    ],
)
def test_mistakes_are_named_before_any_work(bench, data, tmp_path, options, message):
    with pytest.raises(RecallError, match=message):
        bench("folder", data, *options.split())
    assert not (tmp_path / "out").exists()
