"""Start an ONNX Runtime session on a device, and prove that it really runs there."""

import contextlib
import io
import logging
import os
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from recall_core.backbones.spec import MAX_BATCH, BackboneSpec
from recall_core.errors import BackboneError, DeviceError

PROVIDERS = {  # best first
    "tensorrt": "TensorrtExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "cpu": "CPUExecutionProvider",
}
NEEDS = {"tensorrt": "TensorRT, CUDA and cuDNN", "cuda": "CUDA and cuDNN"}

log = logging.getLogger(__name__)


def start_session(network: Path, spec: BackboneSpec, device: str) -> tuple[Any, str]:
    """Return a warmed-up session and the device that it runs on."""
    if device != "auto":
        return _start_on(network, spec, device), device
    for candidate in NEEDS:
        if PROVIDERS[candidate] in onnxruntime.get_available_providers():
            try:
                return _start_on(network, spec, candidate), candidate
            except DeviceError as error:
                log.info("%s", error)
    return _start_on(network, spec, "cpu"), "cpu"


def _start_on(network: Path, spec: BackboneSpec, device: str) -> Any:
    if PROVIDERS[device] not in onnxruntime.get_available_providers():
        raise DeviceError(
            f"{device} cannot run: this ONNX Runtime was built without it; "
            "uninstall onnxruntime and install the `gpu` extra"
        )
    size = spec.preprocessing.size
    try:
        session = _create(network, spec, device)
        [features] = session.run(None, {"input": np.zeros((1, 3, size, size), np.float32)})
    except Exception as error:  # ONNX Runtime's errors share no base class
        cause = " ".join(str(error).split())
        if device == "cpu":
            raise BackboneError(f"cannot load {network}: {cause}") from error
        raise DeviceError(f"{device} cannot run: it needs {NEEDS[device]} ({cause})") from error
    # A provider whose libraries are missing is dropped without an error.
    if session.get_providers()[0] != PROVIDERS[device]:
        raise DeviceError(f"{device} cannot run: the {NEEDS[device]} libraries did not load")
    if features.shape != (1, spec.dimension):
        raise BackboneError(f"{network} does not give the {spec.dimension} features of {spec.name}")
    return session


def _create(network: Path, spec: BackboneSpec, device: str) -> Any:
    options = onnxruntime.SessionOptions()
    # Spinning threads would starve the other nodes of a small computer.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.intra_op_num_threads = min(8, len(os.sched_getaffinity(0)))
    providers: list[tuple[str, dict[str, Any]]] = [(PROVIDERS["cpu"], {})]
    if device != "cpu":
        # The default search is exhaustive, and is paid again for each new batch size.
        providers.insert(0, (PROVIDERS["cuda"], {"cudnn_conv_algo_search": "HEURISTIC"}))
    if device == "tensorrt":
        providers.insert(0, (PROVIDERS["tensorrt"], _tensorrt_options(spec)))
    # ONNX Runtime prints advice to standard output, which belongs to our results.
    with contextlib.redirect_stdout(io.StringIO()):
        if device != "cpu" and hasattr(onnxruntime, "preload_dlls"):  # older on Jetson
            onnxruntime.preload_dlls()
        return onnxruntime.InferenceSession(
            str(network), options, providers=providers, enable_fallback=False
        )


def _tensorrt_options(spec: BackboneSpec) -> dict[str, Any]:
    image = f"3x{spec.preprocessing.size}x{spec.preprocessing.size}"
    return {
        "trt_profile_min_shapes": f"input:1x{image}",
        "trt_profile_opt_shapes": f"input:1x{image}",
        "trt_profile_max_shapes": f"input:{MAX_BATCH}x{image}",
    }
