"""What the benchmark asks of a method."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from recall_core.arrays import Floats, Indices
from recall_core.backbones.record import Traits
from recall_core.bench.data.scenario import Scenario


@dataclass(frozen=True)
class Task:
    dimension: int
    sequence_sizes: tuple[int, ...]  # in new categories; with repetition, some may be 0
    seed: int
    rows_per_image: float = 1.0
    traits: Traits = Traits()  # how the robot would learn and judge these features

    @property
    def categories(self) -> int:
        return sum(self.sequence_sizes)


class MethodSettings(BaseModel):
    """Each field can be given in a preset or with `--set`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class BaseMethod:
    """What the benchmark knows of a method before it runs."""

    name: ClassVar[str]
    Settings: ClassVar[type[BaseModel]] = MethodSettings
    rehearsal: ClassVar[bool] = False  # whether it keeps training samples
    note: ClassVar[str] = ""  # for the report: what was run, where that needs saying
    needs: ClassVar[tuple[str, ...]] = ()  # modules, which are imported before the clock starts


class ScratchMethod(BaseMethod):
    """Trains on the images themselves, with no pretrained backbone."""

    strategy: ClassVar[str]  # `module:class`, as importing it takes torch
    needs = ("torch", "torchvision", "torch._dynamo")

    @staticmethod
    def arrange(scenario: Scenario) -> Scenario:
        """The experiences that it is given."""
        return scenario


class Method(BaseMethod, ABC):
    """Learns from features. Labels count up as the categories arrive, and may come again."""

    def __init__(self, task: Task, settings: Any) -> None:
        self.task, self.settings = task, settings

    @abstractmethod
    def learn(self, features: Floats, labels: Indices) -> None:
        """Learn one sequence, and get ready to classify."""

    @abstractmethod
    def logits(self, features: Floats) -> Floats:
        """Images x categories. Columns past the categories learned so far are ignored."""

    @abstractmethod
    def size(self) -> int:
        """The bytes that it must keep in order to classify and to learn on."""

    def confidence(self, features: Floats, learned: int) -> Floats:
        """Per image; higher for one of the `learned` categories than for an unknown one."""
        highest: Floats = self.logits(features)[:, :learned].max(axis=1)
        return highest
