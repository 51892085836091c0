"""Format 1, which docs/models.md describes."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from recall_core.arrays import Tensors
from recall_core.learners.analytic import AnalyticLearner
from recall_core.model.journal.statistics import inherited
from recall_core.model.model import Model
from recall_core.networks.backbones.record import BackboneId


def write(model: Model) -> tuple[dict[str, Any], Tensors]:
    fields: dict[str, Any] = {"backbone": asdict(model.backbone), "names": list(model.views)}
    if model.backbone_folder:
        fields["backbone_folder"] = str(model.backbone_folder)
    # Counts are a tensor, so that more views never make the file longer.
    views = np.array(list(model.views.values()), np.int64)
    return fields, {**model.learner.tensors(), "views": views}


def read(fields: dict[str, Any], tensors: Tensors) -> Model:
    method, backbone = fields["method"], BackboneId(**fields["backbone"])
    views = dict(zip(fields["names"], tensors.pop("views").tolist(), strict=True))
    learner = Model.empty(method, backbone).learner.restore(tensors)
    folder = Path(fields["backbone_folder"]) if "backbone_folder" in fields else None
    model = Model(fields["id"], fields["version"], method, backbone, views, learner, folder)
    if not isinstance(learner, AnalyticLearner):
        return model
    return replace(model, journal=inherited(model.id, model.version, views, learner))
