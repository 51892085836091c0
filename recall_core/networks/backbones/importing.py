"""Other people's networks as backbone folders: an ONNX file, or a model of timm."""

import hashlib
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from recall_core.errors import BackboneError, one_line
from recall_core.extras import require
from recall_core.networks.backbones.catalogue import BUILT_IN
from recall_core.networks.backbones.folder import NETWORK_FILE, write_folder
from recall_core.networks.backbones.record import IMAGENET, Backbone, Preprocessing
from recall_core.paths import user_path
from recall_core.runtime.cache import cache_folder, is_intact

log = logging.getLogger(__name__)


def import_backbone(backbone: str) -> str | Path:
    """What `Engine` takes for `backbone`: itself if it can, or else a folder made once."""
    path = user_path(backbone, BackboneError)
    if backbone in BUILT_IN or path.is_dir():
        return backbone
    try:
        if path.is_file() or path.suffix.lower() == ".onnx":
            return _from_file(path)
        return _from_timm(backbone.removeprefix("timm/"))
    except OSError as error:
        raise BackboneError(f"cannot use the backbone {backbone}: {error}") from error


def _from_file(path: Path) -> Path:
    from recall_core.networks.backbones.building.onnx_file import adapted

    network, size, dimension = adapted(path)
    checksum = hashlib.sha256(network).hexdigest()
    steps = replace(IMAGENET, size=size)
    record = Backbone(f"{path.stem}-{checksum[:8]}", checksum, ("output",), dimension, steps)
    folder = cache_folder() / "backbones" / f"onnx-{quote(record.name, safe='')}"
    if not is_intact(folder / NETWORK_FILE):
        write_folder(record, network, folder)
    return folder


def _from_timm(name: str) -> Path:
    folder = cache_folder() / "backbones" / f"timm-{quote(name, safe='')}"
    if is_intact(folder / NETWORK_FILE):
        return folder
    neither = (
        f"the backbone {name!r} is neither {', '.join(BUILT_IN)}, a folder written by "
        "`recall export`,"
    )
    advice = f"{neither} nor an ONNX file; for a model of timm, install the `train` extra"
    require(["timm", "onnxscript"], BackboneError, advice)
    import safetensors.torch
    import timm
    import torch

    from recall_core.networks.backbones.building.from_torch import to_onnx

    if not timm.is_model(name):
        raise BackboneError(f"{neither} an ONNX file, nor the name of a model of timm")
    log.info("downloading and exporting %s; this happens once", name)
    try:
        network: Any = timm.create_model(name, pretrained=True, num_classes=0).eval()
        config = timm.data.resolve_model_data_config(network)
        size = config["input_size"][-1]
        with torch.no_grad():
            _, dimension = network(torch.zeros(1, 3, size, size)).shape
        exported = to_onnx(network, size)
    except Exception as error:  # the hub client and the exporter share no base class
        cause = one_line(error)[:300]
        raise BackboneError(f"cannot download and export timm's {name}: {cause}") from error
    weights = {key: t.contiguous().clone() for key, t in network.state_dict().items()}
    checksum = hashlib.sha256(safetensors.torch.save(weights)).hexdigest()
    steps = Preprocessing(size, tuple(config["mean"]), tuple(config["std"]))
    record = Backbone(f"timm/{name}", checksum, ("pooled",), dimension, steps)
    write_folder(record, exported, folder)
    return folder
