"""Choosing torch's device, and what makes a small network fast on a GPU."""

from collections.abc import Callable

import torch
from torch import Tensor

from recall_core.errors import DeviceError
from recall_core.runtime.network import ON_THE_CPU
from recall_core.runtime.processor import has_fast_bfloat16

WARM_UP_STEPS = 3


def choose_device(name: str) -> torch.device:
    if name not in ON_THE_CPU and torch.cuda.is_available():
        torch.backends.cudnn.benchmark = True  # the few batch shapes come again and again
        return torch.device("cuda")
    if name not in ("auto", *ON_THE_CPU):
        raise DeviceError(f"{name} cannot train: torch finds no GPU; choose the device cpu")
    return torch.device("cpu")


def mixed_precision(device: torch.device, wanted: bool) -> torch.autocast:
    """bfloat16 needs no loss scaling. A CUDA graph cannot hold autocast's cache."""
    fast = torch.cuda.is_bf16_supported(False) if device.type == "cuda" else has_fast_bfloat16()
    return torch.autocast(device.type, torch.bfloat16, wanted and fast, cache_enabled=False)


def peak_bytes(device: torch.device) -> int | None:
    """Waits for the GPU. The most that torch has held there since the last call."""
    if device.type != "cuda":
        return None
    torch.cuda.synchronize()
    peak = torch.cuda.max_memory_reserved()
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    return peak


class Replayed:
    """Runs `step` as one CUDA graph, since launching its kernels takes longer than running them.

    Each call must do the same operations on the same shapes, and read nothing back.
    """

    def __init__(self, step: Callable[..., None]) -> None:
        self._step, self._calls = step, 0
        self._graph = torch.cuda.CUDAGraph()
        self._side = torch.cuda.Stream()  # type: ignore[no-untyped-call]

    def __call__(self, *batch: Tensor) -> None:
        self._calls += 1
        if self._calls <= WARM_UP_STEPS:
            self._side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._side):
                self._step(*batch)
            torch.cuda.current_stream().wait_stream(self._side)
            return
        if self._calls == WARM_UP_STEPS + 1:
            self._inputs = [tensor.clone() for tensor in batch]
            with torch.cuda.graph(self._graph, stream=self._side):
                self._step(*self._inputs)
        for held, new in zip(self._inputs, batch, strict=True):
            held.copy_(new)
        self._graph.replay()
