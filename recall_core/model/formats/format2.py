"""Format 2: a model of a method that keeps no lessons. docs/models.md describes it.

Format 1 is the same without a calibration. An `analytic` model in either opens with a journal.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from recall_core.arrays import Tensors
from recall_core.learners.analytic import AnalyticLearner
from recall_core.model.journal.statistics import inherited
from recall_core.model.model import Model


def write(model: Model) -> tuple[dict[str, Any], Tensors]:
    # Counts are a tensor, so that more views never make the file longer.
    views = np.array(list(model.views.values()), np.int64)
    return {"names": list(model.views)}, {**model.learner.tensors(), "views": views}


def read(empty: Model, fields: dict[str, Any], tensors: Tensors) -> Model:
    views = dict(zip(fields["names"], tensors.pop("views").tolist(), strict=True))
    learner, journal = empty.learner.restore(tensors), None
    if isinstance(learner, AnalyticLearner):
        journal = inherited(empty.id, empty.version, views, learner)
    return replace(empty, views=views, learner=learner, journal=journal)
