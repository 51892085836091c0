import pytest
import torch
from cir_data import QUICK, built, experience, teach
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

from recall_core.cir import settings
from recall_core.cir.bounds import FineTuning
from recall_core.cir.dwgrnet import DwgrNet
from recall_core.cir.hat_cir.strategy import HatCir
from recall_core.cir.horde.strategy import Horde
from recall_core.cir.network import Classifier, SlimResNet
from recall_core.cir.strategy import CachedImages, Experience
from recall_core.cir.training import Phase

HAT = {"fragments": 1, "ensembles": 1, "contrastive_epochs": 1, "contrastive_batch_size": 12}
STRATEGIES = [
    (FineTuning, settings.BoundSettings, {"epochs": 1}),
    (DwgrNet, settings.DwgrNetSettings, {"epochs": 1}),
    (HatCir, settings.HatCirSettings, HAT | {"epochs": 1, "views": 3}),
    (Horde, settings.HordeSettings, {"epochs": 1, "head_epochs": 1}),
]
# These read from the GPU, or copy to it, which a graph cannot.
UNCAPTURABLE = ("_local_scalar_dense", "nonzero", "masked_select", "unique", "lift_fresh", "index.")


def test_the_network_is_the_challenges(images):
    network = Classifier(SlimResNet(), 100)
    assert sum(weights.numel() for weights in network.parameters()) == 1_109_240
    assert network(images).shape == (8, 100)
    layer, pixel = network.body.blocks[-1].first, torch.rand(4, 160, 1, 1)
    assert_close(layer(pixel), layer.norm(layer.conv(pixel)), atol=1e-3, rtol=0)


def test_an_epoch_shows_each_image_once_and_the_rate_is_annealed():
    head, shown, weights = torch.nn.Linear(1, 1, bias=False), [], []

    def loss(rows):
        shown.append(rows)
        weights.append(head.weight.item())
        return head.weight.sum()

    phase = Phase(None, [head], loss, [0.5, 0.5], 500)
    phase.run(5000, lambda rows, _: [rows], settings.Settings(anneal=True, head_speed=2))
    assert torch.cat(shown[:10]).sort().values.tolist() == list(range(5000))
    rates = -torch.tensor(weights).diff()  # Adam's step for a constant gradient
    expected = [0.25, 0.75, *((19.5 - step) / 18 for step in range(2, 19))]
    assert rates.tolist() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("kind", "own", "changes"), STRATEGIES)
def test_an_experience_of_one_image_does_no_harm(objects, kind, own, changes):
    strategy, lone = built(kind, own, **changes), experience(objects[:, :1], 0, [0])
    teach(strategy, lone)
    assert not strategy.logits(CachedImages(lone.images)).isnan().any()


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        if function.namespace == "aten":
            plain = [a.shape if torch.is_tensor(a) else a for a in arguments if type(a) is not list]
            self.seen.append(f"{function} {plain}")
        return function(*arguments, **options or {})


@pytest.mark.parametrize(("kind", "own", "changes"), STRATEGIES)
def test_all_steps_of_a_phase_could_be_one_cuda_graph(objects, monkeypatch, kind, own, changes):
    phases, stepper = [], Phase.stepper

    def recording(*arguments):
        step, steps = stepper(*arguments), []
        phases.append(steps)

        def recorded(*batch):
            with Operations() as operations:
                step(*batch)
            steps.append(operations.seen)

        return recorded

    monkeypatch.setattr(Phase, "stepper", recording)
    teach(built(kind, own, anneal=True, **changes), experience(objects, 0, list(range(6))))
    assert phases
    for _, second, third in phases:  # Adam makes its state in the first
        assert second == third
        assert not [line for line in second if any(name in line for name in UNCAPTURABLE)]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize(("kind", "own", "changes"), STRATEGIES)
def test_a_cuda_graph_learns_what_plain_steps_do(objects, kind, own, changes):
    taught, results = experience(objects, 0, list(range(8))), []
    taught = Experience(0, taught.images.cuda(), taught.labels.cuda(), 0)
    for graphs in (False, True):
        torch.manual_seed(0)
        chosen = own(**QUICK | changes | {"epochs": 30, "cuda_graphs": graphs})
        strategy = kind(chosen, 8, 3, torch.device("cuda"))
        teach(strategy, taught)
        guesses = strategy.logits(CachedImages(taught.images)).argmax(dim=1)
        results.append((guesses == taught.labels.cpu()).float().mean().item())
    assert results[1] == pytest.approx(results[0], abs=0.15)
    assert results[1] > 0.3
