"""Other people's networks as backbone folders: an ONNX file, or a model of timm."""

import hashlib
import logging
from pathlib import Path
from typing import Any
from urllib.parse import quote

from recall_core.backbones.folder import NETWORK_FILE, cache_folder, write_folder
from recall_core.backbones.record import BUILT_IN, RESNET50, BackboneSpec, Preprocessing
from recall_core.errors import BackboneError
from recall_core.extras import require

log = logging.getLogger(__name__)


def adopt(backbone: str) -> str | Path:
    """What `Engine` takes for `backbone`: itself if it can, or else a folder made once."""
    path = Path(backbone).expanduser()
    if backbone in BUILT_IN or path.is_dir():
        return backbone
    try:
        if path.is_file() or path.suffix.lower() == ".onnx":
            return _from_file(path)
        return _from_timm(backbone.removeprefix("timm/"))
    except OSError as error:
        raise BackboneError(f"cannot use the backbone {backbone}: {error}") from error


def _from_file(path: Path) -> Path:
    require(["onnx"], BackboneError, "install the `train` extra")
    from recall_core.backbones.building.onnx_file import adapted

    network, size, dimension = adapted(path)
    checksum = hashlib.sha256(network).hexdigest()
    steps = Preprocessing(size, RESNET50.preprocessing.mean, RESNET50.preprocessing.deviation)
    spec = BackboneSpec(f"{path.stem}-{checksum[:8]}", checksum, ("output",), dimension, steps)
    folder = cache_folder() / "backbones" / f"onnx-{quote(spec.name, safe='')}"
    if not (folder / NETWORK_FILE).is_file():
        write_folder(spec, network, folder)
    return folder


def _from_timm(name: str) -> Path:
    folder = cache_folder() / "backbones" / f"timm-{quote(name, safe='')}"
    if (folder / NETWORK_FILE).is_file():
        return folder
    require(["timm", "onnxscript"], BackboneError, f"{name!r} may be a timm name; install `train`")
    import safetensors.torch
    import timm
    import torch

    from recall_core.backbones.building.from_torch import to_onnx

    if not timm.is_model(name):
        raise BackboneError(
            f"the backbone {name!r} is neither {', '.join(BUILT_IN)}, a folder written by "
            "`recall export`, an ONNX file, nor the name of a model of timm"
        )
    log.info("downloading and exporting %s; this happens once", name)
    try:
        network: Any = timm.create_model(name, pretrained=True, num_classes=0).eval()
        config = timm.data.resolve_model_data_config(network)
        size = config["input_size"][-1]
        with torch.no_grad():
            _, dimension = network(torch.zeros(1, 3, size, size)).shape
        exported = to_onnx(network, size)
    except Exception as error:  # the hub client and the exporter share no base class
        cause = " ".join(str(error).split())[:300]
        raise BackboneError(f"cannot download and export timm's {name}: {cause}") from error
    weights = {key: t.contiguous().clone() for key, t in network.state_dict().items()}
    checksum = hashlib.sha256(safetensors.torch.save(weights)).hexdigest()
    steps = Preprocessing(size, tuple(config["mean"]), tuple(config["std"]))
    spec = BackboneSpec(f"timm/{name}", checksum, ("pooled",), dimension, steps)
    write_folder(spec, exported, folder)
    return folder
