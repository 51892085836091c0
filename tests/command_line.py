"""The `recall` command: as installed, or in this process, which spares a second a call."""

import io
import json
import logging
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import pytest

from recall_core.cli.main import main


def recall(*arguments, without=None, ok=True, left_out=False):
    command = [Path(sys.executable).with_name("recall")]
    if without:
        hide = f"import sys; sys.modules[{without!r}] = None"
        command = [sys.executable, "-c", f"{hide}; from recall_core.cli.main import main; main()"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True)
    assert done.returncode == 3 if left_out else (done.returncode == 0) == ok, done.stderr
    assert "Traceback" not in done.stderr
    return done


def run(*arguments, ok=True, left_out=False):
    with (
        pytest.MonkeyPatch.context() as patch,
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
        pytest.raises(SystemExit) as ended,
    ):
        patch.setattr(logging.getLogger("recall_core"), "handlers", [])
        patch.setattr(sys, "argv", ["recall", *map(str, arguments)])
        main()
    assert ended.value.code == (3 if left_out else 0 if ok else 1), err.getvalue()
    return SimpleNamespace(stdout=out.getvalue(), stderr=err.getvalue())


def rows(done):
    return [json.loads(line) for line in done.stdout.splitlines()]
