"""Turn the published weights into ONNX, which then runs without torch."""

import logging
import warnings

import torch

from recall_core.backbones.int8.ranges import shipped_ranges
from recall_core.backbones.int8.resnet import to_int8
from recall_core.backbones.record import RESNET50_STAGES, RESNETS, BackboneSpec
from recall_core.backbones.resnet50 import TwoStages, load_resnet


def export(spec: BackboneSpec, precision: str) -> bytes:
    if precision == "int8":
        return to_int8(load_resnet(), shipped_ranges(), spec)
    return to_onnx(build_network(spec), spec.preprocessing.size)


def build_network(spec: BackboneSpec) -> torch.nn.Module:
    """A built-in backbone, from normalised images to features."""
    if spec not in RESNETS:
        from recall_core.backbones.dinov2 import Dinov2

        return Dinov2(spec).eval()
    return TwoStages(load_resnet()).eval() if spec == RESNET50_STAGES else load_resnet()


def to_onnx(network: torch.nn.Module, size: int) -> bytes:
    # The exporter's notes on its own internals are of no use to our users.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            (torch.zeros(2, 3, size, size),),
            input_names=["input"],
            output_names=["features"],
            dynamic_shapes=({0: "batch"},),
            opset_version=18,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    return bytes(program.model_proto.SerializeToString())
