"""Loading a library or a device in a process of its own, which may crash or print what it likes."""

import json
import os
import re
import signal
import subprocess
import sys
from typing import Any, NamedTuple

SECONDS = 180  # TensorRT takes its time, even over one layer
NO_TRACES = {
    "XDG_CACHE_HOME": os.devnull,
    "CUDA_CACHE_DISABLE": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}
# It sees the same libraries as we do, and not the working folder's files.
PROGRAM = """
import sys
del sys.path[0]
import json
sys.path[:], module, arguments = json.load(sys.stdin)
answer = __import__(module, fromlist=["attempt"]).attempt(*arguments)
print("\\n" + json.dumps(answer))
"""


class Trial(NamedTuple):
    answer: Any
    failure: str  # empty if it worked


def run_isolated(module: str, *arguments: str) -> Trial:
    """Call the function `attempt` of `module`."""
    try:
        done = subprocess.run(
            [sys.executable, "-B", "-c", PROGRAM],
            input=json.dumps([sys.path, module, arguments]),
            env=os.environ | NO_TRACES,
            capture_output=True,
            errors="replace",
            timeout=SECONDS,
        )
    except subprocess.TimeoutExpired:
        return Trial(None, f"it hung for {SECONDS} s")
    if done.returncode == 0:
        return Trial(json.loads(done.stdout.splitlines()[-1]), "")
    if done.returncode < 0:
        return Trial(None, f"it crashed: {signal.strsignal(-done.returncode)}")
    return Trial(None, _cause(done.stderr) or f"it ended with the status {done.returncode}")


def _cause(printed: str) -> str:
    """ONNX Runtime names a missing library only in its log."""
    if missing := re.search(r"[\w.+-]+: cannot open shared object file", printed):
        return missing[0]
    errors = re.findall(
        r"^[\w.]*(?:Error|Exception): *(\S.*)", printed.replace(": \n\n", ": "), re.M
    )
    return str(errors[-1]) if errors else ""
