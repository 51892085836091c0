"""Choose where, and at which precision, a backbone runs."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

from recall_core.backbones.folder import find_network, has_int8
from recall_core.backbones.record import BackboneSpec
from recall_core.errors import DeviceError
from recall_core.runtime.processor import has_fast_int8
from recall_core.runtime.sessions import is_built_in, start_session


class Target(NamedTuple):
    device: str
    precision: str


TARGETS = (  # best first
    Target("tensorrt", "fp16"),
    Target("tensorrt", "fp32"),
    Target("cuda", "fp32"),
    Target("cpu", "int8"),
    Target("cpu", "fp32"),
)

log = logging.getLogger(__name__)


def start_best(backbone: str | Path, spec: BackboneSpec, asked: Target) -> tuple[Any, Target]:
    """The first target that fits what was asked for, and that works."""

    def start(target: Target) -> tuple[Any, Target]:
        return start_session(find_network(backbone, target.precision), spec, *target), target

    *better, last = _fitting(asked)
    for target in better:
        if target.precision == "int8" and not (has_fast_int8() and has_int8(backbone)):
            continue
        if is_built_in(target.device):
            try:
                return start(target)
            except DeviceError as error:
                log.info("%s", error)
    return start(last)


def _fitting(asked: Target) -> list[Target]:
    on_device = [target for target in TARGETS if asked.device in ("auto", target.device)]
    fitting = [target for target in on_device if asked.precision in ("auto", target.precision)]
    if not fitting:
        offered = " or ".join(target.precision for target in on_device)
        raise DeviceError(f"{asked.device} cannot run in {asked.precision}, only in {offered}")
    return fitting
