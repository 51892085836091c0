"""The published ResNet50 weights, downloaded once and checked."""

import hashlib
from pathlib import Path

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
