from itertools import pairwise, product

import pytest
import torch
from cir_data import built, experience, teach
from torch.distributions import Categorical

from recall_core.cir.dwgrnet import ABLATION, DwgrNet, Opinion, Rule, decide
from recall_core.cir.settings import DwgrNetSettings
from recall_core.cir.strategy import CachedImages


@pytest.mark.parametrize("rule", list(product(["max", "mean"], *[[False, True]] * 3)), ids=str)
def test_each_switch_of_the_reports_equation(rule):
    rule = Rule(*rule)
    opinions = [
        Opinion(torch.tensor(classes), torch.randn(1, len(classes)), torch.rand(1))
        for classes in ([0, 1, 2], [1, 3])
    ]
    votes = [[], [], [], []]
    for classes, [logits], [norm] in opinions:
        weight = len(classes) ** rule.class_count * norm**rule.feature_norm
        weight /= Categorical(logits=logits).entropy() ** rule.entropy
        for label, logit in zip(classes, logits, strict=True):
            votes[label].append(float(logit * weight))
    expected = [max(own) if rule.combine == "max" else sum(own) / len(own) for own in votes]
    assert decide(opinions, rule, 1, 5)[0].tolist() == pytest.approx([*expected, -torch.inf], 1e-5)


def test_a_branch_never_changes_and_a_lone_class_gets_none(objects):
    net = built(DwgrNet, DwgrNetSettings, epochs=1, entropy=False)
    taught = experience(objects, 0, [0, 1])
    teach(net, taught)
    before = net.logits(CachedImages(taught.images))
    for number, classes in enumerate(([2, 3], [4]), 1):
        teach(net, experience(objects, number, classes))
    after = net.logits(CachedImages(taught.images))
    assert torch.equal(after[:, :2], before[:, :2])
    assert after.isfinite().all(dim=0).tolist() == [True] * 4 + [False] * 4


def test_each_step_of_the_ablation_changes_one_thing():
    for before, after in pairwise(ABLATION.values()):
        assert sum(old != new for old, new in zip(before, after, strict=True)) == 1


def test_the_baseline_is_the_mean_of_all_outputs_of_all_branches(objects):
    net = built(DwgrNet, DwgrNetSettings, epochs=1)
    shown, each = CachedImages(experience(objects, 0, [0, 1]).images), []
    for number, classes in enumerate(([0, 1], [2, 3])):
        teach(net, experience(objects, number, classes))
        net.logits(shown)
        each.append(net.outputs(net.network, shown.images))
    baseline = net.other_decisions(shown)["only mean"]
    assert torch.allclose(baseline, torch.stack(each).mean(dim=0), atol=0.05)  # for bfloat16
