import math

import pytest
import torch
from cir_data import built, experience, teach
from torch.testing import assert_close

from recall_core.cir.hat_cir import decision, gates
from recall_core.cir.hat_cir.strategy import HatCir
from recall_core.cir.losses import supervised_contrastive
from recall_core.cir.settings import HatCirSettings
from recall_core.cir.strategy import CachedImages

SHORT = {"ensembles": 1, "contrastive_epochs": 1, "epochs": 1, "views": 0}


def test_the_cosine_schedule_and_the_penaltys_weight():
    assert [gates.scale_at(u) for u in (0, 0.25, 0.5, 1)] == pytest.approx([100, 50, 1, 100])
    assert gates.penalty_weight(0, 5, 25) == pytest.approx(1.3)
    assert gates.penalty_weight(3, 5, 35) == pytest.approx(1.3 * 0.86 * 0.5)
    assert gates.penalty_weight(4, 5, 25) == gates.penalty_weight(0, 1, 25) == 0


def test_the_penalty_counts_the_free_channels_past_the_share():
    ensemble = gates.GatedEnsemble(1, torch.device("cpu"))
    for norm in ensemble.norms:
        norm.claimed[::2] = True
    assert ensemble.penalty(10).item() == pytest.approx((0.5 - 0.1) / 0.5)
    assert ensemble.penalty(2).item() == 0


@pytest.mark.parametrize("scale", [1.0, 7.0, 20.0])
def test_a_gates_gradient_does_not_depend_on_the_scale(scale):
    ensemble = gates.GatedEnsemble(1, torch.device("cpu"))
    norm = ensemble.norms[0]
    norm.embedding.data = torch.linspace(-0.3, 0.3, 20)
    ensemble.scale.fill_(scale)
    norm.gates().sum().backward()
    with torch.no_grad():
        ensemble.correct_gradients()
        soft = norm.embedding.sigmoid()
    assert_close(norm.embedding.grad, 100 * soft * (1 - soft), rtol=1e-3, atol=0)


def test_claimed_weights_do_not_move_and_nothing_is_forgotten(objects):
    settings = SHORT | {"contrastive_epochs": 3, "contrastive_batch_size": 6}
    hat = built(HatCir, HatCirSettings, fragments=1, contrastive_rate=1, **settings)
    taught = experience(objects, 0, [0, 1, 2])
    first = teach(hat, taught)
    before = hat.raw_logits(hat.snapshots[0], taught.images)
    second = teach(hat, experience(objects, 1, [2, 3, 4]))

    block = "body.members.0.blocks.3"
    inputs, outputs = (first[f"{block}.{name}.norm.embedding"] > 0 for name in ("first", "second"))
    claimed = outputs[:, None] & inputs
    weights = f"{block}.second.conv.weight"
    moved = (first[weights] != second[weights]).flatten(2).any(dim=2)
    assert claimed.any()
    assert not moved[claimed].any()
    assert moved[~claimed].any()
    assert before.std(dim=1).min() > 0
    assert torch.equal(hat.raw_logits(hat.snapshots[0], taught.images), before)
    assert len(hat.convolutions) == 1


def test_a_fragment_starts_from_the_last_with_nothing_claimed(objects):
    settings = SHORT | {"ensembles": 2, "contrastive_epochs": 0, "learning_rate": 1e-5}
    hat = built(HatCir, HatCirSettings, fragments=3, **settings)
    first, second = (teach(hat, experience(objects, n, [n, n + 1])) for n in range(2))
    one, other = (f"body.members.{member}.stem.conv.weight" for member in range(2))
    assert (
        0 < (first[one] - second[one]).abs().min() < (first[one] - second[one]).abs().max() < 1e-4
    )
    assert (second[one] - second[other]).abs().max() > 0.1
    assert len(hat.convolutions) == 2


def test_only_the_published_form_depends_on_the_other_test_images(objects):
    hat = built(HatCir, HatCirSettings, **SHORT | {"views": 3})
    taught = experience(objects, 0, [0, 1, 2])
    teach(hat, taught)
    together, apart = (hat.other_decisions(CachedImages(taught.images[:n])) for n in (18, 1))
    assert_close(apart["one image alone"], together["one image alone"][:1])
    assert not torch.allclose(apart["test-set statistics"], together["test-set statistics"][:1])


def test_supcon_is_its_equation():
    embeddings, labels = torch.randn(7, 5), [0, 0, 0, 1, 1, 2, 2]
    z = embeddings / embeddings.norm(dim=1, keepdim=True)
    total = 0
    for i in range(7):
        powers = {a: math.exp(z[i] @ z[a] / 0.07) for a in range(7) if a != i}
        positives = [p for p in powers if labels[p] == labels[i]]
        total -= sum(math.log(powers[p] / sum(powers.values())) for p in positives) / len(positives)
    assert supervised_contrastive(embeddings, torch.tensor(labels)) == pytest.approx(total / 7)


def test_test_statistics_accumulate_over_batches():
    logits = torch.randn(2, 1500, 3) * 4 + torch.arange(1500)[:, None] / 100
    result = decision.by_test_statistics(logits)
    assert_close(result[:, :1000].mean(dim=1), torch.zeros(2, 3), atol=1e-4, rtol=0)
    overall = (logits - logits.mean(1, keepdim=True)) / logits.std(1, correction=0, keepdim=True)
    assert_close(result[:, 1000:], overall[:, 1000:])


def test_momentum_favours_the_newest_and_views_lose_their_extremes():
    a, b, c = torch.eye(3)
    weights = torch.tensor([1 / 10, 2 / 20, 3 / 15])
    assert_close(decision.with_momentum([(a, 5), (b, 15), (c, 10)], 3), weights / weights.sum())
    assert_close(decision.with_momentum([(b, 5), (c, 5)], 3), torch.tensor([0, 0.4, 0.6]))
    assert decision.over_views(torch.tensor([[90.0], [1], [-50], [2]])).tolist() == [1.5]
