import json

import onnx
import onnx.parser
import pytest

from recall_core.cli.main import app


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def squares(tmp_path, own_cache):
    """A backbone that gives the mean colours of 4 x 4 squares, at no cost."""
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        squares (float[N, 3, 32, 32] pixels) => (float[N, 48] colours) {
            means = AveragePool<kernel_shape=[8, 8], strides=[8, 8]>(pixels)
            colours = Flatten(means)
        }""")
    onnx.save(model, tmp_path / "squares.onnx")
    return tmp_path / "squares.onnx"


@pytest.fixture
def bench(tmp_path):
    """Runs the command in this process, and returns its results.json."""

    def command(dataset, data, *options):
        out = tmp_path / "out"
        arguments = ["bench", dataset, "--data", data, "--out", out, *options]
        app(list(map(str, arguments)), standalone_mode=False)
        return json.loads((out / "results.json").read_text())

    return command
