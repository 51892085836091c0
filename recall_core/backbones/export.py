"""Turn the published ResNet50 weights into ONNX, which then runs without torch."""

import logging
import warnings

import safetensors.torch
import torch
import torchvision

from recall_core.backbones.spec import BackboneSpec
from recall_core.backbones.weights import download_weights


def build_network(spec: BackboneSpec) -> torch.nn.Module:
    """ResNet50 up to its global average pooling."""
    network: torch.nn.Module = torchvision.models.resnet50()
    network.load_state_dict(safetensors.torch.load(download_weights(spec)))
    network.fc = torch.nn.Identity()
    return network.eval()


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
