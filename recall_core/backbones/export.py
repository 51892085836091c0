"""Turn the published ResNet50 weights into ONNX. Only this step needs torch and a network."""

import hashlib
import logging
import warnings
from pathlib import Path

import safetensors.torch
import torch
import torchvision
from huggingface_hub import hf_hub_download

from recall_core.backbones.spec import BackboneSpec
from recall_core.errors import BackboneError

REPOSITORY = "timm/resnet50.a1_in1k"
REVISION = "767268603ca0cb0bfe326fa87277f19c419566ef"


def download_weights(spec: BackboneSpec) -> bytes:
    try:
        path = hf_hub_download(REPOSITORY, "model.safetensors", revision=REVISION)
    except Exception as error:  # the hub client passes on whatever its HTTP library raises
        raise BackboneError(
            f"cannot download {REPOSITORY} from huggingface.co ({type(error).__name__}); connect "
            "once, or run `recall export FOLDER` elsewhere and use that folder as the backbone"
        ) from error
    weights = Path(path).read_bytes()
    if hashlib.sha256(weights).hexdigest() != spec.weights_sha256:
        raise BackboneError(f"{path} has the wrong checksum; delete it and try again")
    return weights


def build_network(spec: BackboneSpec) -> torch.nn.Module:
    """ResNet50 up to its global average pooling."""
    network: torch.nn.Module = torchvision.models.resnet50()
    network.load_state_dict(safetensors.torch.load(download_weights(spec)))
    network.fc = torch.nn.Identity()
    return network.eval()


def to_onnx(spec: BackboneSpec) -> bytes:
    size = spec.preprocessing.size
    network = build_network(spec)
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
