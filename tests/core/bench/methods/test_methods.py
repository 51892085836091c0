from dataclasses import replace

import made_up
import numpy as np
import pytest
from bench_data import stream
from hypothesis import given
from hypothesis import strategies as st

from recall_core.bench import Task
from recall_core.bench.data.scenario import Scenario
from recall_core.bench.methods.base import MethodSettings
from recall_core.bench.running import metrics
from recall_core.bench.running.plan import ABLATIONS, choose_methods
from recall_core.bench.running.registry import Plugin, find_methods
from recall_core.bench.running.runner import Job, run
from recall_core.bench.running.settings import PRESETS, Preset, checked
from recall_core.cir.streams import Planned
from recall_core.evaluation.ranking import auroc
from recall_core.networks.backbones.record import Familiarity, Traits

METHODS = {name: found.method for name, found in find_methods().items()}
ON_FEATURES = [name for name, found in find_methods().items() if not found.from_scratch]
QUICK = {"width": 32, "epochs": 15, "batch_size": 30, "min_steps": 0}
MEASURED_IN_TIME = ("learn_seconds", "peak_memory_mb")


def job(name, seed=0, shuffle=False, **changes):
    quick = {
        key: value for key, value in QUICK.items() if key in METHODS[name].Settings.model_fields
    }
    return Job(name, name, checked(METHODS[name], quick | changes), seed, shuffle)


def repeatable(result):
    return {key: value for key, value in vars(result).items() if key not in MEASURED_IN_TIME}


@pytest.mark.parametrize("name", ON_FEATURES)
def test_each_method_learns_and_the_same_seed_gives_the_same_numbers(name, monkeypatch):
    confidence, scores = METHODS[name].confidence, []

    def recorded(*arguments):
        scores.append(confidence(*arguments))
        return scores[-1]

    monkeypatch.setattr(METHODS[name], "confidence", recorded)
    first, second = (run(job(name, seed=3), stream()) for _ in range(2))
    assert repeatable(first) == repeatable(second)
    assert first.accuracy_curve[0] >= 90
    assert [len(row) for row in first.accuracy_matrix] == [1, 2, 3]
    assert first.model_size_mb >= 6 * 48 * 4 / 1e6  # one row of floats per category
    known, unknown = scores[0][:20, None], scores[0][20:]  # after the first of three sequences
    assert first.unknown_auroc == pytest.approx(np.mean((np.sign(known - unknown) + 1) / 2))


@pytest.mark.parametrize("name", ON_FEATURES)
def test_each_method_gets_through_sequences_of_one_category(name):
    assert len(run(job(name), stream(3, 1)).accuracy_curve) == 3


@pytest.mark.parametrize("name", ON_FEATURES)
def test_each_method_learns_when_categories_come_again(name):
    classes = [[4], [1, 4, 5], [1], [0, 2], [4, 5], list(range(6))]
    repeating = stream().repeating([Planned(labels, [20] * len(labels)) for labels in classes])
    result = run(job(name), repeating)
    assert [a is not None for a in result.accuracy_matrix[-1]] == [1, 1, 0, 1, 0, 1]
    assert result.final_accuracy >= 60


def test_each_seed_draws_its_own_images_and_shuffling_keeps_the_pattern():
    repeating = stream(3).repeating([Planned([1, 2], [5, 99]), Planned([0, 2], [5, 5])])
    first, second = (Scenario.of(repeating, seed) for seed in (0, 1))
    assert np.bincount(first.train_labels[first.experiences[0]]).tolist() == [5, 30]
    assert set(first.experiences[1]) != set(second.experiences[1])
    (a, b), (c, again) = repeating.shuffled(3).sequences
    assert again == b
    assert [a, b, c] != [1, 2, 0] and {a, b, c} == {0, 1, 2}


def test_all_trains_from_scratch_only_with_repetition():
    for repetition, expected in ((False, ON_FEATURES), (True, list(METHODS))):
        chosen = choose_methods(["all"], find_methods(), repetition)
        assert [found.method.name for found in chosen] == expected


def test_a_plugins_method_goes_before_a_group_of_its_name():
    source = b"from recall_core.bench.methods.prototypes import NearestMean\n"
    source += b"class Mine(NearestMean): name = 'cir'\nMETHODS = [Mine]"
    [found] = choose_methods(["CIR"], find_methods([Plugin("mine.py", source)]), True)
    assert found.method.name == "cir"
    assert len(choose_methods(["cir"], find_methods(), True)) == 5


def test_the_bounds_are_bounds():
    naive, joint = (run(job(name, learning_rate=0.05), stream()) for name in ("naive", "joint"))
    assert naive.final_accuracy < 70 < naive.forgetting + 30
    assert joint.final_accuracy == 100


@pytest.mark.parametrize("name", ["naive", "ewc"])
def test_categories_still_to_come_are_not_trained_to_lose(name):
    data, kind = stream(), METHODS[name]
    method = kind(Task(48, (2, 4), 0), kind.Settings(width=0))
    biases = (method.network if name == "naive" else method.strategy.model).output.bias
    before = biases.clone()
    method.learn(data.train_inputs[:60], data.train_labels[:60])
    assert (biases != before).tolist() == [True] * 2 + [False] * 4


@pytest.mark.parametrize("name", ["lwf", "ewc", "si", "ar1"])
def test_avalanches_penalties_take_effect(name):
    without, strong = (run(job(name, strength=value), stream()) for value in (0, 20))
    assert without.logit_variance[0] == strong.logit_variance[0]
    assert without.logit_variance[-1] != strong.logit_variance[-1]


def test_seeds_differ_and_shuffling_keeps_the_names():
    assert len({run(job("recall", seed), stream()).logit_variance[0] for seed in (0, 1)}) == 2
    assert stream().shuffled(1).sequences != stream().sequences
    shuffled = run(job("analytic", seed=1, shuffle=True), stream())
    assert shuffled.confusion == [[label, label, 10] for label in range(6)]


@pytest.mark.parametrize("rule", [Familiarity(), Familiarity(0.3, leading=20)])
def test_analytic_is_the_robots_model_with_the_robots_rule(rule):
    method = METHODS["analytic"](
        Task(made_up.TINY.dimension, (3,), 0, 1, Traits(rule)), MethodSettings()
    )
    method.learn(
        np.concatenate([made_up.features(name) for name in "abc"]), np.repeat(range(3), 12)
    )
    shown = made_up.features("b", seed=1)
    guesses = replace(made_up.model_of("abc").predictor, familiarity=rule).predict(shown)
    assert method.confidence(shown, 3) == pytest.approx([guess.score for guess in guesses])


def test_ranpac_is_ridge_regression_on_all_sequences():
    data, settings = stream(), METHODS["ranpac"].Settings(width=64, ridge=0.5)
    method = METHODS["ranpac"](Task(48, (3, 3), 0), settings)
    for rows in np.split(np.arange(180), 2):
        method.learn(data.train_inputs[rows], data.train_labels[rows])
    hidden = np.maximum(data.train_inputs @ method.projection, 0).astype(float)
    gram = hidden.T @ hidden
    damped = gram + 0.5 * gram.trace() / 64 * np.eye(64)
    weights = np.linalg.solve(damped, hidden.T @ np.eye(6)[data.train_labels])
    assert method.logits(data.train_inputs) == pytest.approx(hidden @ weights, abs=1e-3)


@pytest.mark.parametrize("ablation", ABLATIONS, ids=str)
def test_each_ablation_changes_the_network_and_still_learns(ablation):
    usual, changed = (run(job("recall", learning_rate=0.01, **a), stream()) for a in ({}, ablation))
    assert changed.accuracy_curve[0] >= 90
    assert changed.logit_variance != usual.logit_variance
    growth = np.sign(changed.model_size_mb - usual.model_size_mb)
    assert growth == (1 if "layers" in ablation else -1)


@pytest.mark.parametrize("path", sorted(PRESETS.glob("*.yaml")), ids=lambda path: path.stem)
def test_each_preset_is_valid(path):
    assert Preset.read(path.stem, METHODS).settings(METHODS["recall"], {"width": "7"})["width"] == 7


def test_the_figures_of_a_worked_example():
    labels = np.array([0, 0, 0, 1, 2])
    scenario, steps = Scenario(np.arange(3), [2, 3], {}, labels, labels), []
    for number, logits in enumerate([np.eye(2)[[0, 0, 0, 1]], np.eye(3)[[0, 2, 2, 2, 2]]]):
        steps.append(metrics.Step())
        steps[-1].score(scenario, number, logits)
    assert vars(metrics.accuracies(steps)) == {
        "final_accuracy": 40,
        "final_sequence_mean": 62.5,
        "average_accuracy": 70,
        "average_sequence_mean": 81.25,
        "forgetting": 75,
        "accuracy_curve": [100, 40],
        "sequence_mean_curve": [100, 62.5],
        "accuracy_matrix": [[100], [25, 100]],
        "logit_variance": [0.25, pytest.approx(2 / 9)],
        "logit_drift": [None, None],
    }
    assert metrics.drift(np.eye(2), np.array([[4, 0, 9], [0, 5, 9]])) == 2.5


@given(*[st.lists(st.integers(0, 5), min_size=1, max_size=8)] * 2)
def test_auroc_counts_the_pairs_in_the_right_order(known, unknown):
    pairs = [(a > b) + (a == b) / 2 for a in known for b in unknown]
    is_known = np.arange(len(known + unknown)) < len(known)
    assert auroc(np.array(known + unknown), is_known) == pytest.approx(np.mean(pairs))
