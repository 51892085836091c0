import json
from pathlib import Path

import pytest
from tiny_networks import squares_file

from recall_core.bench.reporting import plots
from recall_core.cli.main import app


@pytest.fixture
def squares(tmp_path, own_cache):
    return Path(squares_file(tmp_path / "squares.onnx"))


@pytest.fixture
def bench(tmp_path):
    """Runs the command in this process, and returns its results.json.

    The plots are made, but only rendered with `draw`, as that takes longer than all the rest.
    """

    def command(dataset, data, *options, draw=False):
        out = tmp_path / "out"
        arguments = ["bench", dataset, "--data", data, "--out", out, *options]
        with pytest.MonkeyPatch.context() as patch:
            if not draw:
                patch.setattr(plots, "encoded", lambda figure, kind: b"")
            app(list(map(str, arguments)), standalone_mode=False)
        return json.loads((out / "results.json").read_text())

    return command
