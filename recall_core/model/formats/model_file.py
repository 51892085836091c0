"""One version of a model as one safetensors file. docs/models.md describes the format."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from recall_core.arrays import Tensors
from recall_core.backbones.record import BackboneId
from recall_core.errors import LimitError, StoreError
from recall_core.learners.registry import METHODS, new_learner
from recall_core.model.model import Model

FORMAT = 1
MAX_MODEL_BYTES = 2 * 10**9


class DamagedError(StoreError):
    """The file is truncated or altered."""


def check_size(size: int, what: str) -> None:
    if size > MAX_MODEL_BYTES:
        raise LimitError(f"{what} has {size} bytes, and a model may have {MAX_MODEL_BYTES}")


def encode(model: Model, history: list[int]) -> bytes:
    description = json.dumps(
        {
            "id": model.id,
            "version": model.version,
            "method": model.method,
            "backbone": asdict(model.backbone),
            "names": list(model.views),
            "history": history,
        }
    )
    # Counts are a tensor, so that more views never make the file longer.
    views = np.array(list(model.views.values()), np.int64)
    tensors = {**model.learner.tensors(), "views": views}
    metadata = {
        "format": str(FORMAT),
        "model": description,
        "sha256": _checksum(description, tensors),
    }
    content = safetensors.numpy.save(tensors, metadata)
    check_size(len(content), "the new version")
    return content


def decode(content: bytes, path: Path) -> tuple[Model, list[int]]:
    """The model, and the earlier versions that undo can return to, oldest first."""
    try:
        # The library reads metadata only from a path, where the file may have been replaced since.
        header = content[8 : 8 + int.from_bytes(content[:8], "little")]
        metadata = json.loads(header)["__metadata__"]
        if int(metadata["format"]) > FORMAT:
            raise StoreError(
                f"{path} has the format {metadata['format']}, and this recall_ros reads up to "
                f"{FORMAT}; upgrade it"
            )
        tensors = safetensors.numpy.load(content)
        intact = metadata["sha256"] == _checksum(metadata["model"], tensors)
        intact &= metadata["format"] == str(FORMAT)
    except (SafetensorError, KeyError, ValueError, TypeError, RecursionError) as error:
        raise DamagedError(f"{path} is damaged ({type(error).__name__})") from error
    if not intact:
        raise DamagedError(f"{path} is damaged (wrong checksum)")
    fields = json.loads(metadata["model"])
    method, backbone = fields["method"], BackboneId(**fields["backbone"])
    if method not in METHODS:
        raise StoreError(f"{path} uses the method {method}, which needs a newer recall_ros")
    views = dict(zip(fields["names"], tensors.pop("views").tolist(), strict=True))
    learner = new_learner(method, backbone.dimension).restore(tensors)
    model = Model(fields["id"], fields["version"], method, backbone, views, learner)
    return model, fields["history"]


def _checksum(description: str, tensors: Tensors) -> str:
    digest = hashlib.sha256(description.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype.name} {tensor.shape}".encode())
        digest.update(tensor.tobytes())
    return digest.hexdigest()
