"""Builds Avalanche's strategies over frozen features, and hands them one sequence at a time."""

import warnings
from types import SimpleNamespace
from typing import Any

import torch
from torch.nn.functional import cross_entropy

from recall_core.arrays import Floats, Indices
from recall_core.bench.methods.base import Task
from recall_core.bench.methods.support.network import new_network

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # about solvers that only GEM needs
    from avalanche import training
    from avalanche.benchmarks.scenarios import DatasetExperience
    from avalanche.benchmarks.utils import classification_dataset
    from avalanche.training import plugins, regularization


class SynapticIntelligence(plugins.SynapticIntelligencePlugin):
    """Avalanche 0.6's plugin, with two repairs.

    On a CPU its snapshots of the weights are views of them, so that it does nothing at all. And it
    lets importances fall below zero, which rewards drifting away until training diverges.
    """

    def before_training_exp(self, strategy: Any, **options: Any) -> None:
        super().before_training_exp(strategy, **options)
        _copy(self.ewc_data[0])

    def before_training_iteration(self, strategy: Any, **options: Any) -> None:
        super().before_training_iteration(strategy, **options)
        _copy(self.syn_data["old_theta"])

    def after_training_exp(self, strategy: Any, **options: Any) -> None:
        super().after_training_exp(strategy, **options)
        for importance in self.ewc_data[1].values():
            importance.data.clamp_(min=0)


class DistilAllOutputs(regularization.LearningWithoutForgetting):
    """The old network's chances, and none for the new categories, against a softmax over all."""

    def _distillation_loss(
        self, out: torch.Tensor, prev_out: torch.Tensor, active_units: object
    ) -> torch.Tensor:
        # `_Arrived` has given each network's later categories a chance of zero.
        chances = (prev_out / self.temperature).softmax(dim=1)
        return cross_entropy(out / self.temperature, chances).mul(self.temperature**2)


def lwf(settings: Any) -> Any:
    plugin = plugins.LwFPlugin(settings.strength, settings.temperature)
    if settings.distil == "all":
        plugin.lwf = DistilAllOutputs(settings.strength, settings.temperature)
    return plugin


class _Arrived(torch.nn.Module):
    """Hides the outputs of categories still to come, which would be trained never to win."""

    count = 0

    def forward(self, logits: torch.Tensor) -> torch.Tensor:
        return logits.masked_fill(torch.arange(logits.shape[1]) >= self.count, -1000)


def _copy(snapshots: dict[str, Any]) -> None:
    for snapshot in snapshots.values():
        snapshot.data = snapshot.data.clone()


def fine_tuning(task: Task, settings: Any, plugin: Any) -> Any:
    network = new_network(task, settings.width)
    network.add_module("arrived", _Arrived())
    return _with_plugins(network, settings, [plugin])


def ar1(task: Task, settings: Any) -> Any:
    # CWR* consolidates no bias, and needs each sequence to meet the same number of idle outputs.
    network = new_network(task, settings.width, output_bias=False)
    added = [
        SynapticIntelligence(settings.strength, excluded_parameters=["output"]),
        plugins.CWRStarPlugin(network, "output", freeze_remaining_model=False),
    ]
    return _with_plugins(network, settings, added)


def _with_plugins(network: torch.nn.Module, settings: Any, added: list[Any]) -> Any:
    criterion = torch.nn.CrossEntropyLoss()
    return training.Naive(
        model=network, criterion=criterion, plugins=added, **_training(network, settings)
    )


def icarl(task: Task, settings: Any) -> Any:
    network = new_network(task, settings.width)
    return training.ICaRL(
        feature_extractor=network.body,
        classifier=network.output,
        memory_size=settings.memory,
        buffer_transform=None,
        fixed_memory=True,
        **_training(network, settings),
    )


def deep_slda(task: Task, settings: Any) -> Any:
    return training.StreamingLDA(
        slda_model=torch.nn.Identity(),
        criterion=torch.nn.CrossEntropyLoss(),
        input_size=task.dimension,
        num_classes=task.categories,
        shrinkage_param=settings.shrinkage,
        streaming_update_sigma=settings.plastic,
        evaluator=_no_evaluator(),
    )


def train(strategy: Any, task: Task, features: Floats, labels: Indices) -> None:
    if hasattr(strategy.model, "arrived"):
        strategy.model.arrived.count = max(strategy.model.arrived.count, int(labels.max()) + 1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Avalanche calls its own deprecated code
        # iCaRL makes its memory with this function, and cannot join it to other kinds of dataset.
        dataset = classification_dataset._make_taskaware_tensor_classification_dataset(
            torch.tensor(features), torch.tensor(labels), task_labels=0
        )
        experience = DatasetExperience(
            dataset=dataset, current_experience=strategy.clock.train_exp_counter
        )
        # iCaRL reads these two; a real benchmark would need all later sequences' data too.
        experience.benchmark = SimpleNamespace(
            n_classes_per_exp=list(task.sequence_sizes), classes_order=list(range(task.categories))
        )
        strategy.train(experience, eval_streams=[], pin_memory=False)


def _training(network: torch.nn.Module, settings: Any) -> dict[str, Any]:
    optimizer = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}[settings.optimizer]
    return {
        "optimizer": optimizer(network.parameters(), settings.learning_rate, fused=True),
        "train_epochs": settings.epochs,
        "train_mb_size": settings.batch_size,
        "eval_mb_size": settings.batch_size,
        "evaluator": _no_evaluator(),
    }


def _no_evaluator() -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that it has no logger
        return plugins.EvaluationPlugin(loggers=[])
