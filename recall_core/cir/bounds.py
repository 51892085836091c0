"""One network, fine-tuned on what it is given: the challenge's starter without its penalties."""

from torch import Tensor
from torch.nn.functional import cross_entropy

from recall_core.cir.augment.recipes import crop_and_mirror
from recall_core.cir.network import Classifier, SlimResNet, Weights, bytes_of, weights_of
from recall_core.cir.settings import BoundSettings
from recall_core.cir.strategy import CachedImages, Experience, Strategy
from recall_core.cir.training import Phase


class FineTuning(Strategy[BoundSettings]):
    def build(self) -> None:
        self.network = Classifier(SlimResNet(), self.categories).to(self.device)
        self.weights = weights_of(self.network)

    def learn(self, experience: Experience) -> Weights:
        network, settings = self.network, self.settings
        network.load_state_dict(self.weights)
        phase = Phase(
            network.body,
            [network.head],
            lambda images, labels: cross_entropy(network(images), labels),
            [settings.learning_rate] * settings.epochs,
            settings.batch_size,
        )
        prepare = self.augmenting(crop_and_mirror, experience.images, experience.labels)
        phase.run(len(experience.labels), prepare, settings)
        return weights_of(network)

    def keep(self, number: int, update: Weights) -> None:
        self.weights = update

    def logits(self, inputs: CachedImages) -> Tensor:
        self.network.load_state_dict(self.weights)
        return self.outputs(self.network, inputs.images).cpu()

    def size(self) -> int:
        return bytes_of(self.weights)
