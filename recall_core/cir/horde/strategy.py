"""The report's Algorithm 1."""

from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear

from recall_core.cir.augment.recipes import for_horde, partly
from recall_core.cir.horde import extractor
from recall_core.cir.horde.prototypes import Prototypes
from recall_core.cir.network import FEATURES, SlimResNet, Weights, bytes_of, weights_of
from recall_core.cir.settings import HordeSettings
from recall_core.cir.strategy import CachedImages, Experience, Strategy
from recall_core.cir.training import Phase

EMPTY_SLOT_NOISE = 0.01
PROTOTYPE_PASSES = 3
EXTRACTOR = "extractor."


@dataclass(frozen=True)
class Model:
    extractors: dict[int, tuple[int, Weights]]  # by slot: the experience that made it, and itself
    trained: Tensor  # categories x slots: which classes each extractor learned from
    prototypes: Prototypes
    head: Weights


class Horde(Strategy[HordeSettings]):
    def build(self) -> None:
        slots = self.settings.extractors
        self.network = SlimResNet().to(self.device)
        self.untrained = weights_of(self.network)
        self.head = nn.Linear(slots * FEATURES, self.categories).to(self.device)
        trained = torch.zeros(self.categories, slots, dtype=torch.bool)
        prototypes = Prototypes.empty(self.categories, slots)
        self.model = Model({}, trained, prototypes, weights_of(self.head))

    def learn(self, experience: Experience) -> Weights:
        old, new, update = self.model, self.model, {}
        slot = extractor.slot_to_train(old.trained, experience.classes.cpu(), experience.seen)
        if slot is not None:
            new = self._with_extractor(old, slot, experience)
            update = {EXTRACTOR + name: part for name, part in new.extractors[slot][1].items()}
            update["slot"] = torch.tensor(slot)
        first = self._augmented(experience)
        new = self._with_head(new, first, experience)
        if old.extractors and self._score(new, first, experience) <= self._score(
            old, first, experience
        ):
            return {}
        return update | new.head | new.prototypes._asdict() | {"trained": new.trained}

    def keep(self, number: int, update: Weights) -> None:
        extractors = dict(self.model.extractors)
        if "slot" in update:
            weights = {name: update[EXTRACTOR + name] for name in self.untrained}
            extractors[int(update["slot"])] = number, weights
        prototypes = Prototypes(*(update[name] for name in Prototypes._fields))
        head = {name: update[name] for name in self.model.head}
        self.model = Model(extractors, update["trained"], prototypes, head)

    def logits(self, inputs: CachedImages) -> Tensor:
        return self._logits(self.model, inputs).cpu()

    def size(self) -> int:
        extractors = (weights for _, weights in self.model.extractors.values())
        return bytes_of(self.model.head, self.model.prototypes._asdict(), *extractors)

    def stored_representations(self) -> int:
        """A mean and a deviation for each class."""
        return 2 * int(self.model.prototypes.counts.any(dim=1).sum())

    def _with_extractor(self, model: Model, slot: int, experience: Experience) -> Model:
        settings, network = self.settings, self.network
        replaced = model.extractors.get(slot)
        network.load_state_dict(replaced[1] if replaced else self.untrained)
        heads = extractor.TwoHeads(self.categories).to(self.device)
        prepare = self.augmenting(for_horde, experience.images, experience.labels)
        Phase(
            network,
            [heads],
            lambda images, labels: heads(network(images), labels),
            extractor.rates(len(experience.classes), settings.epochs, settings.learning_rate),
            settings.batch_size,
            after_epoch=heads.rebalance,
        ).run(len(experience.labels), prepare, settings)
        trained = model.trained.clone()
        trained[:, slot] = torch.isin(torch.arange(self.categories), experience.classes.cpu())
        extractors = model.extractors | {slot: (experience.number, weights_of(network))}
        return Model(extractors, trained, model.prototypes.without(slot), model.head)

    def _with_head(self, model: Model, first: CachedImages, experience: Experience) -> Model:
        settings, labels = self.settings, experience.labels
        passes = [self._features(model, first)]
        for _ in range(1, min(settings.passes, settings.head_epochs)):
            passes.append(self._features(model, self._augmented(experience)))
        prototypes = Prototypes(*(tensor.to(self.device) for tensor in model.prototypes))
        prototypes = prototypes.refreshed(torch.stack(passes[:PROTOTYPE_PASSES]), labels)

        def real_and_pseudo(rows: Tensor, epoch: int) -> list[Tensor]:
            real, sources = self._filled(passes[epoch % len(passes)][rows]), labels[rows]
            targets = prototypes.other_classes(sources)
            pseudo = prototypes.projected(real, sources, targets)
            return [real.flatten(1), sources, pseudo.flatten(1), targets]

        def loss(real: Tensor, sources: Tensor, pseudo: Tensor, targets: Tensor) -> Tensor:
            head = self.head
            return cross_entropy(head(real), sources) + cross_entropy(head(pseudo), targets)

        self.head.load_state_dict(model.head)
        rates = [settings.head_rate / settings.head_speed] * settings.head_epochs
        phase = Phase(None, [self.head], loss, rates, settings.batch_size)
        phase.run(len(labels), real_and_pseudo, settings)
        kept = Prototypes(*(tensor.cpu() for tensor in prototypes))
        return replace(model, prototypes=kept, head=weights_of(self.head))

    def _augmented(self, experience: Experience) -> CachedImages:
        order = torch.randperm(len(experience.labels), device=self.device)
        images = partly(for_horde, self.settings.augmented, experience.images[order])
        return CachedImages(images[order.argsort()])

    def _score(self, model: Model, inputs: CachedImages, experience: Experience) -> float:
        """The mean over the classes, on the training images."""
        right = self._logits(model, inputs).argmax(dim=1) == experience.labels
        positions = experience.positions
        return float((positions.bincount(right.float()) / positions.bincount()).mean())

    def _logits(self, model: Model, inputs: CachedImages) -> Tensor:
        # Always the same noise, so that two scores differ only by their models.
        noise = torch.Generator(self.device).manual_seed(0)
        features = self._filled(self._features(model, inputs), noise).flatten(1)
        return linear(features, *(model.head[name].to(self.device) for name in ("weight", "bias")))

    def _features(self, model: Model, inputs: CachedImages) -> Tensor:
        """Images x filled slots x 160."""
        looks = [inputs.once(n, partial(self._extract, w)) for n, w in model.extractors.values()]
        return torch.stack(looks, dim=1)

    def _extract(self, weights: Weights, images: Tensor) -> Tensor:
        self.network.load_state_dict(weights)
        return self.outputs(self.network, images)

    def _filled(self, features: Tensor, noise: torch.Generator | None = None) -> Tensor:
        shape = len(features), self.settings.extractors - features.shape[1], FEATURES
        empty = EMPTY_SLOT_NOISE * torch.randn(shape, generator=noise, device=self.device)
        return torch.cat([features, empty], dim=1)
