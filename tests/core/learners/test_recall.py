"""The paper's variants against its equations."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from made_up import features, merged, model_of, sequence
from scipy.special import log_softmax

from recall_core import UnsupportedError
from recall_core.arrays import no_progress
from recall_core.learners.recall import training as recall_training
from recall_core.learners.recall.head import Variant
from recall_core.learners.recall.learner import VARIANTS


@pytest.mark.parametrize("name", VARIANTS)
@pytest.mark.parametrize("old", [0, 3])
@pytest.mark.parametrize("loss_over_all", [True, False])
@pytest.mark.parametrize("divided", [True, False])
def test_the_loss_is_equation_5(name, old, loss_over_all, divided):
    variant = replace(VARIANTS[name], loss_over_all=loss_over_all, divide_by_categories=divided)
    random = np.random.default_rng(0)
    outputs = random.normal(0.5, 1, (6, old + 2)).astype(np.float32)
    recalled = random.uniform(0, 1, (6, old)).astype(np.float32)
    variance = recalled.var(axis=0) if variant.variance else np.ones(old, np.float32)
    labels = np.array([0, 1, 1, 0, 1, 0])
    seen = outputs.clip(0, 1) if variant.regression else outputs

    def label_term(part, truth):
        if variant.regression:
            return np.mean((part - np.eye(part.shape[1])[truth]) ** 2)
        return -log_softmax(part, axis=1)[np.arange(6), truth].mean() / part.shape[1] ** divided

    expected = label_term(seen[:, old:], labels)
    if old:
        expected += np.mean(((seen[:, :old] - recalled) / variance) ** 2)
        expected += label_term(seen, labels + old) * loss_over_all
    tensors = map(torch.from_numpy, (outputs, labels, recalled, variance))
    assert recall_training.sequence_loss(*tensors, variant).item() == pytest.approx(expected, 1e-5)


def test_an_output_clamped_on_the_wrong_side_still_learns():
    outputs = torch.tensor([[-0.5, -0.5]], requires_grad=True)
    clamped = recall_training.clamp(outputs)
    recall_training.label_loss(clamped, torch.tensor([0]), VARIANTS["recall-reg"]).backward()
    assert outputs.grad.tolist() == [[-1.0, 0.0]]


@pytest.mark.parametrize("name", ["recall", "recall-var", "recall-reg"])
def test_skipping_the_old_heads_changes_no_result(name, monkeypatch):
    old, new = [features(name) for name in "ab"], [features(name) for name in "cd"]
    [before] = recall_training.train_sequence([], old, VARIANTS[name], no_progress)
    kept, skipping = recall_training.train_sequence([before], new, VARIANTS[name], no_progress)
    monkeypatch.setattr(Variant, "moves_old_outputs", True)
    moved, training = recall_training.train_sequence([before], new, VARIANTS[name], no_progress)
    shown = np.concatenate(old + new)
    assert kept is before is not moved
    np.testing.assert_allclose(skipping.outputs(shown), training.outputs(shown), atol=1e-4)
    np.testing.assert_array_equal(*(head.outputs(shown)[:24].argmax(1) for head in (kept, moved)))


@pytest.mark.parametrize("method", VARIANTS)
def test_refusals_say_what_to_do_instead(method):
    model = model_of("ab", method=method)
    with pytest.raises(UnsupportedError, match=r"one category alone.*two or more.*analytic"):
        model.taught(sequence("c"))
    with pytest.raises(UnsupportedError, match=r"'a' again: forget it first"):
        model.taught(sequence("ac"))
    with pytest.raises(UnsupportedError, match="only analytic"):
        merged(model, model_of("cd", method=method))
