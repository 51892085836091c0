"""Format 2: format 1, with a calibration, or with a tensor `power` that the learners read."""

from dataclasses import replace
from typing import Any

from recall_core.arrays import Tensors
from recall_core.model.formats import format1
from recall_core.model.model import Model


def is_needed(model: Model) -> bool:
    return model.calibration is not None or "power" in model.learner.tensors()


def write(model: Model) -> tuple[dict[str, Any], Tensors]:
    fields, tensors = format1.write(model)
    return fields | {"calibration": model.calibration}, tensors


def read(fields: dict[str, Any], tensors: Tensors) -> Model:
    return replace(format1.read(fields, tensors), calibration=fields["calibration"])
