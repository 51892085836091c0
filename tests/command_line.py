"""The installed `recall` command."""

import json
import subprocess
import sys
from pathlib import Path


def recall(*arguments, without=None, ok=True):
    command = [Path(sys.executable).with_name("recall")]
    if without:
        hide = f"import sys; sys.modules[{without!r}] = None"
        command = [sys.executable, "-c", f"{hide}; from recall_core.cli.main import main; main()"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True)
    assert (done.returncode == 0) == ok, done.stderr
    assert "Traceback" not in done.stderr
    return done


def rows(done):
    return [json.loads(line) for line in done.stdout.splitlines()]
