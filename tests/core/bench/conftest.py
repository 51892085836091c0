import json
from pathlib import Path

import pytest
from tiny_networks import squares_file

from recall_core.cli.main import app


@pytest.fixture
def squares(tmp_path, own_cache):
    return Path(squares_file(tmp_path / "squares.onnx"))


@pytest.fixture
def bench(tmp_path):
    """Runs the command in this process, and returns its results.json."""

    def command(dataset, data, *options):
        out = tmp_path / "out"
        arguments = ["bench", dataset, "--data", data, "--out", out, *options]
        app(list(map(str, arguments)), standalone_mode=False)
        return json.loads((out / "results.json").read_text())

    return command
