import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import bench_data
import pytest

import recall_core
from recall_core.bench.running.own_code import code_of
from recall_core.bench.running.registry import Plugin
from recall_core.bench.running.runner import Job


def modules(method, plugin=None):
    code = code_of(Job(method, method, {}, 0, plugin=plugin))
    return {module.removeprefix("recall_core.") for module in code}


@pytest.mark.parametrize(
    ("method", "needed", "apart"),
    [
        ("recall", "learners.recall.training", "cir.dwgrnet"),
        ("lwf", "bench.methods.support.network", "bench.methods.prototypes"),
        ("horde", "cir.horde.prototypes", "cir.hat_cir.gates"),
    ],
)
def test_a_run_depends_on_its_own_method_even_if_that_is_imported_late(method, needed, apart):
    assert {needed, "bench.running.metrics"} <= modules(method)
    assert {apart, "cli.bench", "bench.reporting.plots"}.isdisjoint(modules(method))


def test_a_plugin_depends_on_what_it_borrows():
    source = b"from recall_core.bench.methods import prototypes\n"
    source += b"class Mine(prototypes.RanPac): name = 'mine'\nMETHODS = [Mine]"
    assert "bench.methods.prototypes" in modules("mine", Plugin("mine.py", source))


def test_changed_code_never_reports_old_results(tmp_path, squares):
    copy = shutil.copytree(Path(recall_core.__file__).parent, tmp_path / "recall_core")
    bench_data.folders(tmp_path / "data", "abcd")

    def bench(*methods):
        command = [Path(sys.executable).with_name("recall"), "bench", "folder", "--data", "data"]
        command += ["--out", "out", "--backbone", squares, "--method", *methods]
        own = os.environ | {"PYTHONPATH": str(tmp_path)}
        done = subprocess.run(command, cwd=tmp_path, env=own, capture_output=True, check=True)
        runs = json.loads((tmp_path / "out/results.json").read_text())["runs"]
        return {run["method"]: run for run in runs}, " ".join(done.stderr.decode().split())

    before, _ = bench("analytic,nearest-mean,ranpac", "--set", "width=8")
    source = copy / "bench/methods/prototypes.py"
    source.write_text(source.read_text().replace("asarray(unit(", "asarray(-unit("))
    after, said = bench("analytic,nearest-mean")
    assert [runs["nearest-mean"]["final_accuracy"] for runs in (before, after)] == [100, 0]
    assert after["analytic"] == before["analytic"]
    assert "ranpac" not in after
    assert "code has changed: ranpac" in said
