from itertools import combinations

import pytest
import torch
from cir_data import built, experience, teach
from torch.testing import assert_close

from recall_core.cir.horde import extractor
from recall_core.cir.horde.prototypes import Prototypes
from recall_core.cir.horde.strategy import Horde
from recall_core.cir.losses import hard_negative_contrastive
from recall_core.cir.settings import HordeSettings


def two_classes():
    """Uniform, so that no feature is two deviations from its mean."""
    features = torch.rand(400, 2, 160)
    features[200:] = 3 * features[200:] + torch.arange(160) / 10
    labels = torch.arange(2).repeat_interleave(200)
    return features, labels, Prototypes.empty(3, 2).refreshed(features[None], labels)


def test_pseudo_features_have_the_target_class_mean_and_deviation():
    features, labels, prototypes = two_classes()
    targets = prototypes.other_classes(labels)
    assert targets.tolist() == (1 - labels).tolist()  # the third has no prototype
    pseudo = prototypes.projected(features, labels, targets)
    assert_close(
        torch.std_mean(pseudo[:200], 0), torch.std_mean(features[200:], 0), atol=0.01, rtol=0
    )


def test_outliers_are_clipped_and_unknown_statistics_are_the_samples_own():
    _, _, prototypes = two_classes()
    prototypes.counts[1, 1] = 0
    outlier = torch.full((1, 2, 160), 50.0)
    [pseudo] = prototypes.projected(outlier, torch.tensor([0]), torch.tensor([1]))
    assert_close(pseudo[0], prototypes.means[1, 0] + 2 * prototypes.deviations[1, 0])
    assert_close(pseudo[1], outlier[0, 1] + 2)


def test_a_prototype_is_only_replaced_by_one_of_more_images_and_never_of_one():
    features, labels, prototypes = two_classes()
    labels[0] = 2
    again = prototypes.without(1).refreshed(features[None, :100] + 5, labels[:100])
    assert again.counts.tolist() == [[200, 99], [200, 0], [0, 0]]
    assert torch.equal(again.means[0, 0], prototypes.means[0, 0])
    assert again.means[0, 1].min() > 5
    assert not again.means[2].any()


@pytest.mark.parametrize("labels", [[0, 0, 1, 1, 2, 3], [0, 0, 0, 0, 0, 1], [0] * 6, range(6)])
def test_the_metric_loss_is_its_equation(labels):
    points, pulls, gaps = torch.rand(6, 3), [], []
    for a, b in combinations(range(6), 2):
        (pulls if labels[a] == labels[b] else gaps).append(float((points[a] - points[b]).norm()))
    terms = [d**2 for d in pulls] + [max(0, 1 - d) ** 2 for d in sorted(gaps)[: len(pulls)]]
    loss = hard_negative_contrastive(points, torch.tensor(labels))
    assert loss.item() == pytest.approx(sum(terms) / max(1, len(terms)))


@torch.no_grad()
def test_alpha_follows_the_two_losses():
    heads, features, labels = extractor.TwoHeads(4), torch.rand(8, 160), torch.arange(8) % 4
    entropy = torch.nn.functional.cross_entropy(heads.classes(features), labels)
    metric = hard_negative_contrastive(heads.metric(features), labels)
    for alpha in (0.001, metric / (metric + entropy)):
        assert_close(heads(features, labels), (1 - alpha) * entropy + alpha * metric)
        heads.rebalance()


def test_when_an_extractor_is_added_or_replaced():
    trained = torch.zeros(100, 2, dtype=torch.bool)

    def slot(first, end, seen):
        return extractor.slot_to_train(trained, torch.arange(first, end), seen)

    assert slot(0, 1, 0) == 0
    trained[:20, 0] = True
    assert (slot(0, 25, 84), slot(0, 24, 84), slot(0, 25, 85)) == (1, None, None)
    trained[20:28, 1] = True
    assert (slot(30, 39, 50), slot(30, 38, 50)) == (1, None)


def test_the_published_learning_rates():
    assert extractor.rates(9, 200, 1e-3) == [1e-3] * 40 + [5e-4] * 20 + [1e-4] * 10
    assert extractor.rates(10, 20, 1) == [1] * 7 + [0.5] * 6 + [0.1] * 5 + [0.05] * 2


def test_extractors_stay_frozen_and_a_useless_experience_is_rolled_back(objects):
    settings = {"extractors": 3, "epochs": 12, "passes": 1, "head_epochs": 20, "augmented": 0}
    horde = built(Horde, HordeSettings, head_rate=0.01, **settings)
    teach(horde, experience(objects, 0, [0, 1, 2]))
    frozen = {name: tensor.clone() for name, tensor in horde.model.extractors[0][1].items()}
    teach(horde, experience(objects, 1, [3, 4, 5, 6, 7], seen=3))
    assert list(horde.model.extractors) == [0, 1]
    assert_close(horde.model.extractors[0][1], frozen, atol=0, rtol=0)
    assert horde.stored_representations() == 16
    horde.settings = horde.settings.model_copy(update={"head_rate": 1e-12})
    assert horde.learn(experience(objects, 2, [3, 4], seen=8)) == {}
