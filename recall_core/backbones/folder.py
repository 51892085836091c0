"""Backbone folders: `backbone.onnx` beside `backbone.json`, exported by the user or cached."""

import logging
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from recall_core.atomic import make_folder, write_atomically
from recall_core.backbones.record import BUILT_IN, RESNETS, BackboneSpec
from recall_core.errors import BackboneError, DownloadError
from recall_core.extras import require

NETWORK_FILE = "backbone.onnx"
INT8_FILE = "backbone-int8.onnx"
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


def has_int8(backbone: str | Path) -> bool:
    """Rounded to bytes, a transformer's features are no longer its own."""
    if str(backbone) in BUILT_IN:
        return BUILT_IN[str(backbone)] in RESNETS
    return (Path(backbone).expanduser() / INT8_FILE).is_file()


def find_network(backbone: str | Path, precision: str = "fp32") -> Path:
    """The ONNX file. A built-in backbone is exported on first use."""
    if precision == "int8" and not has_int8(backbone):
        raise BackboneError(
            f"the backbone {backbone} has no int8 form; only "
            f"{' and '.join(spec.name for spec in RESNETS)} do, and their exported folders"
        )
    file = INT8_FILE if precision == "int8" else NETWORK_FILE
    if str(backbone) not in BUILT_IN:
        return Path(backbone).expanduser() / file
    spec = BUILT_IN[str(backbone)]
    folder = cache_folder() / "backbones" / f"{spec.name}-{spec.id.fingerprint[:16]}"
    if not (folder / file).is_file():
        try:
            _export_once(spec, precision, folder / file)
        except OSError as error:
            raise BackboneError(f"cannot cache the backbone in {folder}: {error}") from error
    return folder / file


def copy_backbone(backbone: str | Path, folder: Path) -> None:
    """Write a folder that needs neither torch nor a network."""
    spec, network = find_spec(backbone), find_network(backbone)
    try:
        int8 = find_network(backbone, "int8").read_bytes() if has_int8(backbone) else None
        # One left by another backbone would run under this one's name.
        (folder / INT8_FILE).unlink(missing_ok=True)
        write_folder(spec, network.read_bytes(), folder)
        if int8:
            write_atomically(folder / INT8_FILE, int8)
    except OSError as error:
        raise BackboneError(f"cannot export the backbone to {folder}: {error}") from error


def _export_once(spec: BackboneSpec, precision: str, path: Path) -> None:
    libraries = ["torch", "torchvision", "onnxscript", "huggingface_hub"]
    elsewhere = (
        f"or run `recall export FOLDER --backbone {spec.name}` on another machine and use that "
        "folder as the backbone"
    )
    require(
        libraries if spec in RESNETS else [*libraries, "transformers"],
        BackboneError,
        f"install the `train` extra, {elsewhere}",
    )
    make_folder(path.parent)
    with FileLock(path.with_name(".lock")):
        if not path.is_file():
            log.info("downloading and exporting %s; this happens once", spec.name)
            from recall_core.backbones.building.from_torch import export

            try:
                write_atomically(path, export(spec, precision))
            except DownloadError as error:
                raise BackboneError(f"{error}; connect once, {elsewhere}") from error


def write_folder(spec: BackboneSpec, network: bytes, folder: Path) -> None:
    write_atomically(folder / SPEC_FILE, spec.to_json().encode())
    write_atomically(folder / NETWORK_FILE, network)
