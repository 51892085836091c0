"""The small network that the peers and the bounds train on frozen features."""

import torch
from torch import nn

from recall_core.arrays import Floats
from recall_core.bench.methods.base import Task


def new_network(task: Task, width: int, output_bias: bool = True) -> nn.Sequential:
    """A `body` of one ReLU layer, which a width of 0 leaves out, and a linear `output`."""
    body = nn.Sequential(nn.Linear(task.dimension, width), nn.ReLU()) if width else nn.Identity()
    network = nn.Sequential()
    network.add_module("body", body)
    network.add_module("output", nn.Linear(width or task.dimension, task.categories, output_bias))
    return network


def outputs(network: nn.Module, features: Floats) -> Floats:
    with torch.no_grad():
        result: Floats = network.eval()(torch.tensor(features)).numpy()
    return result


def weight_bytes(network: nn.Module) -> int:
    return sum(weights.nbytes for weights in network.parameters())
