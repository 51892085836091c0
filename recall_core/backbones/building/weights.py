"""The published weights of the built-in backbones, downloaded once and checked."""

import hashlib
from pathlib import Path

from huggingface_hub import hf_hub_download

from recall_core.backbones.record import DINOV2_BASE, DINOV2_SMALL, RESNET50, BackboneSpec
from recall_core.errors import BackboneError, DownloadError

SOURCES = {  # by checksum: the repository and its revision
    RESNET50.weights_sha256: ("timm/resnet50.a1_in1k", "767268603ca0cb0bfe326fa87277f19c419566ef"),
    DINOV2_SMALL.weights_sha256: (
        "facebook/dinov2-small",
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    ),
    DINOV2_BASE.weights_sha256: (
        "facebook/dinov2-base",
        "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    ),
}


def download(spec: BackboneSpec, file: str) -> Path:
    repository, revision = SOURCES[spec.weights_sha256]
    try:
        return Path(hf_hub_download(repository, file, revision=revision))
    except Exception as error:  # the hub client passes on whatever its HTTP library raises
        raise DownloadError(
            f"cannot download {repository} from huggingface.co ({type(error).__name__})"
        ) from error


def download_weights(spec: BackboneSpec) -> bytes:
    path = download(spec, "model.safetensors")
    weights = path.read_bytes()
    if hashlib.sha256(weights).hexdigest() != spec.weights_sha256:
        raise BackboneError(f"{path} has the wrong checksum; delete it and try again")
    return weights
