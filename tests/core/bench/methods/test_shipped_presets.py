"""The mechanisms of RECALL and LwF, under the presets as they ship."""

from functools import cache

import numpy as np
import pytest
from bench_data import stream

from recall_core.bench.running.registry import find_methods
from recall_core.bench.running.runner import Job, run
from recall_core.bench.running.settings import Preset
from recall_core.learners.recall.learner import VARIANTS

METHODS = {name: found.method for name, found in find_methods().items()}


@cache
def result(preset, name, **changes):
    settings = Preset.read(preset, METHODS).settings(METHODS[name], changes)
    # The presets count epochs, so they need CIFAR's 500 images to a category and ten to a sequence.
    return run(Job(name, name, settings, seed=0), stream(30, 10, images=500))


def drift(finished):
    return np.mean(finished.logit_drift[1:])


@pytest.mark.parametrize("name", ["recall", "recall-var-reg"])
def test_the_recall_loss_holds_the_old_heads(name):
    held, free = result("as-printed", name), result("as-printed", name, recall_loss=False)
    assert 0 < drift(held) < drift(free) / 2
    assert held.final_accuracy > free.final_accuracy + 10


def test_the_variance_term_holds_regressed_outputs_closer_and_keeps_their_spread():
    plain, divided = (result("as-printed", name) for name in ("recall-reg", "recall-var-reg"))
    assert drift(divided) < drift(plain) / 2
    assert divided.logit_variance[-1] > plain.logit_variance[-1]


def test_as_printed_the_four_variants_are_four_methods():
    assert len({tuple(result("as-printed", name).logit_variance) for name in VARIANTS}) == 4


@pytest.mark.parametrize("name", ["recall-var", "recall-var-reg"])
def test_under_the_default_preset_no_old_head_moves(name):
    assert drift(result("icifar100", name)) < 1e-6


def test_distilling_over_all_outputs_holds_old_categories_up_against_new_ones():
    old, every = (result("icifar100", "lwf", distil=form) for form in ("old", "all"))
    assert old.logit_variance[0] == every.logit_variance[0]
    assert every.forgetting < old.forgetting - 20
