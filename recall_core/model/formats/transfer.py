"""A predictor as bytes, for a classifier that may run another release than its learner.

The first release reads `header` alone, and keeps its old model if that fails. So a model that it
would misjudge gets a `header` that it can read, of a backbone that matches no frame's.
"""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
import safetensors.numpy

from recall_core.arrays import Tensors
from recall_core.errors import UnsupportedError
from recall_core.learners.registry import METHODS
from recall_core.model.predictor import Predictor
from recall_core.model.vetoes import Vetoes
from recall_core.networks.backbones.record import BackboneId, Familiarity

FORMAT = 2  # of `extended`; 1 has only `header`
FORMAT_WITH_VETOES = 3  # a model is sent in the oldest format that can hold it
# What the first release's classifier knows by heart. These never change.
FIRST_METHODS = ("analytic", "recall", "recall-var", "recall-reg", "recall-var-reg")
FIRST_RULES = {
    "resnet50-s34": (0.57, 2048),
    "dinov2-small": (0.4, None),
    "dinov2-base": (0.35, None),
}
FIRST_USUAL_RULE = (0.6, None)
UNUSABLE = BackboneId("of a newer recall_ros; upgrade the classifier", "no match", 1)


def to_bytes(predictor: Predictor) -> bytes:
    method, backbone, rule = predictor.method, predictor.backbone, predictor.familiarity
    header = [predictor.model_id, predictor.version, method, asdict(backbone), predictor.names]
    texts: dict[str, list[Any]] = {"header": header}
    as_first = method in FIRST_METHODS and rule == _first_rule(backbone.name)
    vetoes = predictor.vetoes if predictor.names else None
    if not as_first or predictor.calibration is not None or vetoes:
        refused = [*header[:3], asdict(UNUSABLE), []]
        number = FORMAT_WITH_VETOES if vetoes else FORMAT
        extended = [number, header, rule.borderline, rule.leading, predictor.calibration]
        texts = {"header": refused, "extended": extended}
    parts = {key: json.dumps(text).encode() for key, text in texts.items()}
    parts |= {"fitted": rule.fitted} if rule.fitted else {}
    tensors: Tensors = {key: np.frombuffer(part, np.uint8) for key, part in parts.items()}
    if vetoes:
        tensors["vetoes.means"] = np.ascontiguousarray(vetoes.means)
        tensors["vetoes.against"] = np.ascontiguousarray(vetoes.against)
    return safetensors.numpy.save(
        tensors | (predictor.scorer.tensors() if predictor.scorer else {})
    )


def from_bytes(content: bytes) -> Predictor:
    tensors = safetensors.numpy.load(content)
    header: list[Any] = json.loads(tensors.pop("header").tobytes())
    rule, calibration = _first_rule(header[3]["name"]), None
    vetoes = None
    if "vetoes.means" in tensors:
        vetoes = Vetoes(tensors.pop("vetoes.means"), tensors.pop("vetoes.against"))
    if "extended" in tensors:
        number, *rest = json.loads(tensors.pop("extended").tobytes())
        if number > (FORMAT_WITH_VETOES if vetoes else FORMAT):
            raise UnsupportedError("the learner's model needs a newer recall_ros; upgrade this one")
        header, borderline, leading, calibration = rest
        rule = Familiarity(borderline, leading, bytes(tensors.pop("fitted", b"")))
    model_id, version, method, backbone, names = header
    if method not in METHODS:
        raise UnsupportedError(f"the learner's method {method} needs a newer recall_ros")
    scorer = METHODS[method].scorer.from_tensors(tensors) if names else None
    described = model_id, version, method, BackboneId(**backbone), tuple(names)
    return Predictor(*described, scorer, rule, calibration, vetoes)


def _first_rule(backbone: str) -> Familiarity:
    return Familiarity(*FIRST_RULES.get(backbone, FIRST_USUAL_RULE))
