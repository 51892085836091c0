"""The published weights of the built-in backbones, downloaded once and checked."""

import hashlib
from pathlib import Path

import safetensors.numpy

from recall_core.arrays import Tensors
from recall_core.errors import BackboneError, DownloadError
from recall_core.networks.backbones.record import Backbone


def download(backbone: Backbone, file: str = "model.safetensors") -> Path:
    from huggingface_hub import hf_hub_download

    origin = backbone.origin
    assert origin is not None
    try:
        return Path(hf_hub_download(origin.repository, file, revision=origin.revision))
    except Exception as error:  # the hub client passes on whatever its HTTP library raises
        raise DownloadError(
            f"cannot download {origin.repository} from huggingface.co ({type(error).__name__})"
        ) from error


def load_weights(backbone: Backbone) -> Tensors:
    path = download(backbone)
    weights = path.read_bytes()
    if hashlib.sha256(weights).hexdigest() != backbone.weights_sha256:
        raise BackboneError(f"{path} has the wrong checksum; delete it and try again")
    return safetensors.numpy.load(weights)
