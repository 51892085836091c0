"""DWGRNet (Zheng, Zhao, Li and Huang): a frozen branch per experience, weighted by its trust."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from recall_core.cir.augment.recipes import for_dwgrnet
from recall_core.cir.network import Classifier, SlimResNet, Weights, bytes_of, weights_of
from recall_core.cir.settings import DwgrNetSettings
from recall_core.cir.strategy import CachedImages, Experience, Strategy
from recall_core.cir.training import Phase

LOWEST_ENTROPY = 1e-12


class Rule(NamedTuple):
    combine: str
    entropy: bool
    class_count: bool
    feature_norm: bool


# The report's Table F.1, with its second step taken as three. It begins with `BASELINE`.
BASELINE = "only mean"  # as in DER: of every branch, even one that never saw the class
ABLATION = {
    "+ own classes": Rule("mean", False, False, False),
    "+ maximum": Rule("max", False, False, False),
    "+ entropy": Rule("max", True, False, False),
    "+ class count": Rule("max", True, True, False),
    "+ feature norm": Rule("max", True, True, True),
}


class Opinion(NamedTuple):
    """One branch's, on its own classes."""

    classes: Tensor
    logits: Tensor
    feature_norms: Tensor


def decide(opinions: Sequence[Opinion], rule: Rule, images: int, categories: int) -> Tensor:
    """The report's Eq. 1, over the branches that saw each class."""
    best = torch.full((images, categories), -torch.inf)
    sums, votes = torch.zeros(images, categories), torch.zeros(categories)
    for classes, logits, feature_norms in opinions:
        weights = torch.ones(images)
        if rule.entropy:
            entropies = -(logits.softmax(dim=1) * logits.log_softmax(dim=1)).sum(dim=1)
            weights /= entropies.clamp(min=LOWEST_ENTROPY)
        if rule.class_count:
            weights *= len(classes)
        if rule.feature_norm:
            weights *= feature_norms
        scores = logits * weights[:, None]
        best[:, classes] = torch.maximum(best[:, classes], scores)
        sums[:, classes] += scores
        votes[classes] += 1
    return best if rule.combine == "max" else torch.where(votes > 0, sums / votes, best)


class DwgrNet(Strategy[DwgrNetSettings]):
    def build(self) -> None:
        self.network = Classifier(SlimResNet(), self.categories).to(self.device)
        self.start = weights_of(self.network)
        self.branches: list[tuple[Tensor, Weights]] = []

    def learn(self, experience: Experience) -> Weights:
        network, settings, classes = self.network, self.settings, experience.classes
        if len(classes) < 2:  # its entropy would be zero for every image, and outvote all others
            return {}
        network.load_state_dict(self.start)
        phase = Phase(
            network.body,
            [network.head],
            lambda images, labels: cross_entropy(network(images).index_select(1, classes), labels),
            [settings.learning_rate] * settings.epochs,
            settings.batch_size,
        )
        prepare = self.augmenting(for_dwgrnet, experience.images, experience.positions)
        phase.run(len(experience.labels), prepare, settings)
        return weights_of(network) | {"classes": classes.cpu()}

    def keep(self, number: int, update: Weights) -> None:
        weights = dict(update)
        self.branches.append((weights.pop("classes"), weights))
        if self.settings.start == "previous":
            self.start = weights

    def logits(self, inputs: CachedImages) -> Tensor:
        return self._decided(inputs, Rule(*(getattr(self.settings, key) for key in Rule._fields)))

    def other_decisions(self, inputs: CachedImages) -> dict[str, Tensor]:
        steps = {name: self._decided(inputs, rule) for name, rule in ABLATION.items()}
        return {BASELINE: self._all_logits(inputs) / max(1, len(self.branches)), **steps}

    def size(self) -> int:
        return bytes_of(*(weights for _, weights in self.branches))

    def _decided(self, inputs: CachedImages, rule: Rule) -> Tensor:
        opinions = [
            inputs.once(number, partial(self._opinion, self._all_logits(inputs), *branch))
            for number, branch in enumerate(self.branches)
        ]
        return decide(opinions, rule, len(inputs.images), self.categories)

    def _all_logits(self, inputs: CachedImages) -> Tensor:
        """Summed as the branches look, since each one's would take too much memory."""
        return inputs.once("sum", lambda images: torch.zeros(len(images), self.categories))

    def _opinion(self, total: Tensor, classes: Tensor, weights: Weights, images: Tensor) -> Opinion:
        self.network.load_state_dict(weights)
        features = self.outputs(self.network.body, images)
        logits = self.outputs(self.network.head, features).cpu()
        total += logits
        return Opinion(classes, logits[:, classes], torch.linalg.vector_norm(features, dim=1).cpu())
