"""What the benchmark asks of a method."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from recall_core.arrays import Floats, Indices
from recall_core.bench.data.scenario import Scenario
from recall_core.networks.backbones.record import Traits


@dataclass(frozen=True)
class Task:
    """What a method is told before it learns.

    Attributes:
        dimension: The number of features.
        sequence_sizes: How many new categories each sequence brings; with repetition, some
            bring none.
        seed: The run's.
        rows_per_image: Above 1 where the features include augmented copies.
        traits: How the robot would learn and judge these features.

    >>> Task(dimension=2048, sequence_sizes=(10, 5), seed=0).dimension
    2048
    """

    dimension: int
    sequence_sizes: tuple[int, ...]
    seed: int
    rows_per_image: float = 1.0
    traits: Traits = Traits()

    @property
    def categories(self) -> int:
        """How many will come in all.

        >>> Task(2048, (10, 5), 0).categories
        15
        """
        return sum(self.sequence_sizes)


class MethodSettings(BaseModel):
    """A pydantic model. Each field can be given in a preset or with `--set`.

    >>> class Settings(MethodSettings):
    ...     kept: int = 5
    >>> Settings(kept="3")
    Settings(kept=3)
    """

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
    """Learns from features. Labels count up as the categories arrive, and may come again.

    Args:
        task: A `Task`.
        settings: An instance of the class's `Settings`.

    >>> import numpy as np
    >>> class Sums(Method):
    ...     name, sums = "sums", 0
    ...
    ...     def learn(self, features, labels):
    ...         self.sums = self.sums + np.eye(self.task.categories)[labels].T @ features
    ...
    ...     def logits(self, features):
    ...         return features @ self.sums.T
    ...
    ...     def size(self):
    ...         return self.sums.nbytes
    >>> method = Sums(Task(2, (2,), 0), MethodSettings())
    >>> method.learn(np.eye(2), np.array([0, 1]))
    >>> method.confidence(np.array([[0.2, 0.9]]), learned=2).tolist()
    [0.9]
    """

    def __init__(self, task: Task, settings: Any) -> None:
        self.task, self.settings = task, settings

    @abstractmethod
    def learn(self, features: Floats, labels: Indices) -> None:
        """Learn one sequence, and get ready to classify.

        Args:
            features: Images x dimension.
            labels: One for each image.
        """

    @abstractmethod
    def logits(self, features: Floats) -> Floats:
        """Images x categories. Columns past the categories learned so far are ignored.

        Args:
            features: Images x dimension.
        """

    @abstractmethod
    def size(self) -> int:
        """The bytes that it must keep in order to classify and to learn on."""

    def confidence(self, features: Floats, learned: int) -> Floats:
        """Per image; higher for a learned category than for an unknown one.

        Args:
            features: Images x dimension.
            learned: How many categories have come so far.
        """
        highest: Floats = self.logits(features)[:, :learned].max(axis=1)
        return highest
