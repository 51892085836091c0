from unittest.mock import Mock

import numpy as np
import onnxruntime
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import EPFail

from recall_core.networks.backbones.engine import Engine


def test_a_failing_device_is_an_error_even_where_enable_fallback_is_ignored(exported, monkeypatch):
    made = []

    class Before123(onnxruntime.InferenceSession):
        def __init__(self, *arguments, providers, **_):
            super().__init__(*arguments, providers=providers)
            made.append(self)

    monkeypatch.setattr(onnxruntime, "InferenceSession", Before123)
    engine = Engine(exported, "cpu")
    made[-1]._sess = Mock(wraps=made[-1]._sess, run=Mock(side_effect=EPFail("the GPU is lost")))
    with pytest.raises(EPFail, match="the GPU is lost"):
        engine.extract([np.zeros((32, 32, 3), np.uint8)])
