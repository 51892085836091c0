"""HAT-CIR's two training phases, and what it keeps of each experience."""

import math
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import batch_norm, cross_entropy

from recall_core.cir.augment.recipes import fixed_view, for_classification, for_contrast, partly
from recall_core.cir.hat_cir import decision
from recall_core.cir.hat_cir.gates import GatedEnsemble, penalty_weight, scale_at
from recall_core.cir.losses import supervised_contrastive
from recall_core.cir.network import FEATURES, Classifier, Weights, bytes_of, weights_of
from recall_core.cir.settings import HatCirSettings
from recall_core.cir.strategy import CachedImages, Experience, Strategy
from recall_core.cir.training import Phase

PROJECTION = 256
DECISIONS = {"test": "test-set statistics", "training": "one image alone"}


class Snapshot(NamedTuple):
    """What is one experience's own. Its convolutions are its fragment's."""

    fragment: int
    weights: Weights  # normalisations, gates and the head
    classes: Tensor
    logit_mean: Tensor  # over the training images
    logit_variance: Tensor


class HatCir(Strategy[HatCirSettings]):
    def build(self) -> None:
        self.ensemble = GatedEnsemble(self.settings.ensembles, self.device)
        self.network = Classifier(self.ensemble, self.categories)
        self.network.head.to(self.device)
        self.per_fragment = math.ceil(self.experiences / self.settings.fragments)
        self.newest = weights_of(self.network)
        self.convolutions: dict[int, Weights] = {}  # by fragment
        self.snapshots: list[Snapshot] = []

    def learn(self, experience: Experience) -> Weights:
        if len(experience.classes) < 2:  # neither loss has anything to tell apart
            return {}
        self.network.load_state_dict(self.newest)
        self.ensemble.open_gates(experience.number // self.per_fragment not in self.convolutions)
        self._contrast(experience)
        self.ensemble.settle_gates()
        mean, variance = self._classify(experience).cpu()
        own = {"classes": experience.classes.cpu(), "mean": mean, "variance": variance.clone()}
        return weights_of(self.network) | own

    def keep(self, number: int, update: Weights) -> None:
        self.newest = dict(update)
        about_classes = [self.newest.pop(key) for key in ("classes", "mean", "variance")]
        shared = {name: tensor for name, tensor in self.newest.items() if ".conv." in name}
        own = {name: tensor for name, tensor in self.newest.items() if name not in shared}
        self.convolutions[number // self.per_fragment] = shared
        self.snapshots.append(Snapshot(number // self.per_fragment, own, *about_classes))

    def logits(self, inputs: CachedImages) -> Tensor:
        return self._decided(inputs, self.settings.statistics)

    def other_decisions(self, inputs: CachedImages) -> dict[str, Tensor]:
        return {name: self._decided(inputs, statistics) for statistics, name in DECISIONS.items()}

    def size(self) -> int:
        return bytes_of(*self.convolutions.values(), *(own.weights for own in self.snapshots))

    def _contrast(self, experience: Experience) -> None:
        settings, ensemble = self.settings, self.ensemble
        projection = nn.Linear(FEATURES, PROJECTION).to(self.device)
        position = experience.number % self.per_fragment
        weight = penalty_weight(position, self.per_fragment, len(experience.classes))

        def two_views(rows: Tensor, _: int) -> list[Tensor]:
            images = experience.images[rows]
            views = [partly(for_contrast, settings.augmented, images) for _ in range(2)]
            return [*views, experience.labels[rows]]

        def loss(first: Tensor, second: Tensor, labels: Tensor) -> Tensor:
            embeddings = projection(ensemble(torch.cat([first, second])))
            contrast = supervised_contrastive(embeddings, labels.repeat(2))
            return contrast + weight * ensemble.penalty(self.per_fragment) if weight else contrast

        Phase(
            ensemble,
            [projection],
            loss,
            [settings.contrastive_rate] * settings.contrastive_epochs,
            settings.contrastive_batch_size,
            amsgrad=True,
            before_step=lambda progress: ensemble.scale.fill_(scale_at(progress)),
            before_update=ensemble.correct_gradients,
            after_update=ensemble.bound_embeddings,
        ).run(len(experience.labels), two_views, settings)

    def _classify(self, experience: Experience) -> Tensor:
        """Returns the running mean and variance of the present classes' logits."""
        settings, classes = self.settings, experience.classes
        statistics = torch.zeros(2, len(classes), device=self.device)
        statistics[1] = 1

        def loss(images: Tensor, labels: Tensor) -> Tensor:
            logits = self.network(images).index_select(1, classes).float()
            normalised = batch_norm(logits, statistics[0], statistics[1], training=True)
            return cross_entropy(normalised, labels)

        prepare = self.augmenting(for_classification, experience.images, experience.positions)
        Phase(
            self.ensemble,
            [self.network.head],
            loss,
            [settings.learning_rate] * settings.epochs,
            settings.batch_size,
            amsgrad=True,
            before_update=self.ensemble.correct_gradients,
        ).run(len(experience.labels), prepare, settings)
        return statistics

    def _decided(self, inputs: CachedImages, statistics: str) -> Tensor:
        appearances: dict[int, list[tuple[int, int]]] = {}
        for number, snapshot in enumerate(self.snapshots):
            for column, label in enumerate(snapshot.classes.tolist()):
                appearances.setdefault(label, []).append((number, column))
        scores = torch.full((len(inputs.images), self.categories), -torch.inf)
        for label, places in appearances.items():
            votes = []
            for number, column in places[-self.settings.momentum :]:
                logits = self._standardised(inputs, number, statistics)
                votes.append((logits[:, :, column], logits.shape[2]))
            by_view = decision.with_momentum(votes, self.settings.momentum)
            scores[:, label] = decision.over_views(by_view)
        return scores

    def _standardised(self, inputs: CachedImages, number: int, statistics: str) -> Tensor:
        """Views x images x the experience's classes. Later ones cannot change them."""
        snapshot = self.snapshots[number]
        raw = inputs.once(number, partial(self.raw_logits, snapshot))
        if statistics == "test":
            return inputs.once((number, statistics), lambda _: decision.by_test_statistics(raw))
        return inputs.once(
            (number, statistics),
            lambda _: decision.standardised(raw, snapshot.logit_mean, snapshot.logit_variance),
        )

    def raw_logits(self, snapshot: Snapshot, images: Tensor) -> Tensor:
        self.network.load_state_dict(self.convolutions[snapshot.fragment] | snapshot.weights)
        count = self.settings.views
        views = (fixed_view(images, number) for number in range(count)) if count else [images]
        return torch.stack(
            [self.outputs(self.network, v).cpu()[:, snapshot.classes] for v in views]
        )
