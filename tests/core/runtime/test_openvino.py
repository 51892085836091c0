import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from recall_core import DeviceError
from recall_core.arrays import unit
from recall_core.networks.backbones.engine import Engine


@pytest.mark.parametrize(
    ("backbone", "precision"),
    [("resnet50-s34", "int8"), ("resnet50-s34", "fp32"), ("siglip2-base", "int8")],
)
@pytest.mark.weights
def test_it_strays_no_further_than_onnx_runtime_even_from_two_threads(backbone, precision, photos):
    images = [views.asked[0] for views in photos.values()][:4]
    engine = Engine(backbone, "openvino", precision)
    with ThreadPoolExecutor(2) as threads:
        ours = np.concatenate(list(threads.map(engine.extract, [images[:2], images[2:]])))
    exact, usual = (Engine(backbone, "cpu", p).extract(images) for p in ("fp32", precision))
    error, usual_error = (1 - (unit(f) * unit(exact)).sum(axis=1).mean() for f in (ours, usual))
    assert error < 1.5 * usual_error + 1e-5


def test_it_runs_only_when_named_and_reports_nothing_to_its_maker(exported):
    program = f"""
import sys
from recall_core.networks.backbones.engine import Engine
assert Engine({str(exported)!r}).device != "openvino"
engine = Engine({str(exported)!r}, "openvino")
print(engine.device, engine.precision, [name for name in sys.modules if "openvino_tele" in name])
"""
    assert subprocess.check_output([sys.executable, "-c", program]) == b"openvino fp32 []\n"


def test_without_the_extra_it_says_so(exported, monkeypatch):
    monkeypatch.setitem(sys.modules, "openvino", None)
    with pytest.raises(DeviceError, match="install the `openvino` extra"):
        Engine(exported, "openvino")
