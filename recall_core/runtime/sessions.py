"""Start an ONNX Runtime session on a device, and prove that it really runs there."""

import contextlib
import io
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from recall_core.arrays import Floats, unit
from recall_core.backbones.preprocess import preprocess
from recall_core.backbones.record import MAX_BATCH, BackboneSpec
from recall_core.errors import BackboneError, DeviceError
from recall_core.runtime import tensorrt
from recall_core.runtime.processor import thread_count

PROVIDERS = {
    "tensorrt": "TensorrtExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "cpu": "CPUExecutionProvider",
}
NEEDS = {"tensorrt": "TensorRT, CUDA and cuDNN", "cuda": "CUDA and cuDNN"}
FP16_LOWEST_COSINE = 0.99


def is_built_in(device: str) -> bool:
    return PROVIDERS[device] in onnxruntime.get_available_providers()


def largest_batch(session: Any) -> int:
    """A user's own ONNX file may take only one image at a time."""
    return 1 if session.get_inputs()[0].shape[0] == 1 else MAX_BATCH


def start_session(network: Path, spec: BackboneSpec, device: str, precision: str) -> Any:
    """The session is warmed up."""
    if not is_built_in(device):
        raise DeviceError(
            f"{device} cannot run: this ONNX Runtime was built without it; "
            "uninstall onnxruntime and install the `gpu` extra"
        )
    try:
        session = _create(network, spec, device, precision)
        # A GPU prepares anew for each batch size.
        for batch in range(1 if device == "cpu" else largest_batch(session), 0, -1):
            features = _features_of_pattern(session, spec, batch)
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
    if precision == "fp16":
        require_like_fp32(features, network, spec)
    return session


def require_like_fp32(features: Floats, network: Path, spec: BackboneSpec) -> None:
    """In fp16, some networks overflow without an error."""
    exact = _features_of_pattern(start_session(network, spec, "cpu", "fp32"), spec, 1)
    cosine = float(unit(features[0]) @ unit(exact[0]))
    if not cosine >= FP16_LOWEST_COSINE:  # NaN too
        raise DeviceError(
            f"tensorrt cannot run {spec.name} in fp16: its features differ from those in fp32 "
            f"(cosine {cosine:.3f}); choose the precision fp32"
        )


def _features_of_pattern(session: Any, spec: BackboneSpec, batch: int) -> Floats:
    pattern = np.random.default_rng(0).integers(0, 256, (24, 24, 3), np.uint8)
    planes = preprocess(pattern, spec.preprocessing)
    return np.asarray(session.run(None, {"input": np.stack([planes] * batch)})[0])


def _create(network: Path, spec: BackboneSpec, device: str, precision: str) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count()
    # Threads spin from layer to layer, but after a pass they would starve the other nodes.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    providers: list[tuple[str, dict[str, Any]]] = [(PROVIDERS["cpu"], {})]
    if device != "cpu":
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # The default search is exhaustive, and is paid again for each new batch size.
        providers.insert(0, (PROVIDERS["cuda"], {"cudnn_conv_algo_search": "HEURISTIC"}))
    # ONNX Runtime prints advice to standard output, which belongs to our results.
    with contextlib.redirect_stdout(io.StringIO()):
        if device != "cpu" and hasattr(onnxruntime, "preload_dlls"):  # older on Jetson
            onnxruntime.preload_dlls()
        if device == "tensorrt":
            settings = tensorrt.provider_options(network, spec.preprocessing.size, precision)
            providers.insert(0, (PROVIDERS["tensorrt"], settings))
        return onnxruntime.InferenceSession(
            str(network), options, providers=providers, enable_fallback=False
        )
