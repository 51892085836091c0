"""The CLVision 2023 finalists and their bounds, each on Slim-ResNet-18s of its own."""

from recall_core.bench.data.scenario import Scenario
from recall_core.bench.methods.base import ScratchMethod
from recall_core.cir import settings


class HatCir(ScratchMethod):
    name = "hat-cir"
    note = "Without the replay of two embeddings per class, which its authors later removed."
    Settings = settings.HatCirSettings
    strategy = "recall_core.cir.hat_cir.strategy:HatCir"


class Horde(ScratchMethod):
    name = "horde"
    Settings = settings.HordeSettings
    strategy = "recall_core.cir.horde.strategy:Horde"


class DwgrNet(ScratchMethod):
    name = "dwgrnet"
    note = "Its authors published no training settings; ours start from the challenge's defaults."
    Settings = settings.DwgrNetSettings
    strategy = "recall_core.cir.dwgrnet:DwgrNet"


class NaiveScratch(ScratchMethod):
    name = "naive-scratch"
    note = "One network, fine-tuned on each experience alone: the lower bound."
    Settings = settings.BoundSettings
    strategy = "recall_core.cir.bounds:FineTuning"


class JointScratch(NaiveScratch):
    name = "joint-scratch"
    note = "One network, trained on all the stream's images at once: the upper bound."
    rehearsal = True

    @staticmethod
    def arrange(scenario: Scenario) -> Scenario:
        return scenario.joint()


METHODS = [HatCir, Horde, DwgrNet, NaiveScratch, JointScratch]
