import pytest
import torch

from recall_core.cir.strategy import as_floats


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def images(objects):
    return as_floats(torch.tensor(objects[:, 0]), 32)
