"""Backbone folders: `backbone.onnx` beside `backbone.json`, exported by the user or cached."""

import logging
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from recall_core.atomic import make_folder, write_atomically
from recall_core.backbones.spec import BUILT_IN, BackboneSpec
from recall_core.errors import BackboneError
from recall_core.extras import require

NETWORK_FILE = "backbone.onnx"
SPEC_FILE = "backbone.json"

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    return user_cache_path("recall_ros")


def find_spec(backbone: str | Path) -> BackboneSpec:
    """Describe a built-in name or an exported folder, without loading the network."""
    if str(backbone) in BUILT_IN:
        return BUILT_IN[str(backbone)]
    path = Path(backbone).expanduser() / SPEC_FILE
    if not path.is_file():
        raise BackboneError(
            f"the backbone {str(backbone)!r} is neither {', '.join(BUILT_IN)}, "
            "nor a folder written by `recall export`"
        )
    try:
        return BackboneSpec.from_json(path.read_bytes())
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise BackboneError(f"cannot read {path} ({error!r}); export it again") from error


def find_network(backbone: str | Path) -> Path:
    """The ONNX file. A built-in backbone is exported on first use."""
    if str(backbone) not in BUILT_IN:
        return Path(backbone).expanduser() / NETWORK_FILE
    spec = BUILT_IN[str(backbone)]
    folder = cache_folder() / "backbones" / f"{spec.name}-{spec.id.fingerprint[:16]}"
    if not (folder / NETWORK_FILE).is_file():
        try:
            _export_once(spec, folder)
        except OSError as error:
            raise BackboneError(f"cannot cache the backbone in {folder}: {error}") from error
    return folder / NETWORK_FILE


def copy_backbone(backbone: str | Path, folder: Path) -> None:
    """Write a folder that needs neither torch nor a network."""
    spec, network = find_spec(backbone), find_network(backbone)
    try:
        write_folder(spec, network.read_bytes(), folder)
    except OSError as error:
        raise BackboneError(f"cannot export the backbone to {folder}: {error}") from error


def _export_once(spec: BackboneSpec, folder: Path) -> None:
    require(
        ["torch", "torchvision", "onnxscript", "huggingface_hub"],
        BackboneError,
        "install the `train` extra, or run `recall export FOLDER` on another machine "
        "and use that folder as the backbone",
    )
    make_folder(folder)
    with FileLock(folder / ".lock"):
        if not (folder / NETWORK_FILE).is_file():
            log.info("downloading and exporting %s; this happens once", spec.name)
            from recall_core.backbones.export import build_network, to_onnx

            write_folder(spec, to_onnx(build_network(spec), spec.preprocessing.size), folder)


def write_folder(spec: BackboneSpec, network: bytes, folder: Path) -> None:
    write_atomically(folder / SPEC_FILE, spec.to_json().encode())
    write_atomically(folder / NETWORK_FILE, network)
