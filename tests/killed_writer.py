"""Kills a process while it changes a model, again and again. Forking spares each the imports."""

import itertools
import os
import random
import shutil
import signal
import sys
import time
import traceback
from pathlib import Path

from made_up import TINY, model_of, sequence

from recall_core.model.model import Model
from recall_core.model.store import ModelStore

CHANGES = {
    "teach": lambda store: store.change(lambda model: model.taught(sequence(["new"]))),
    "undo": ModelStore.undo,
    "erase": ModelStore.erase,
    "merge": lambda store: store.take([model_of("g")]),
    "migrate": lambda store: store.change(lambda model: model.without(["mug"])),
}
OLDER = Path(__file__).parent / "fixtures" / "format-1" / "analytic"


def forked(work, *arguments):
    if not (child := os.fork()):
        try:
            work(*arguments)
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)
    return child


def change_and_die(folder, change, number):
    store, lines = ModelStore(folder), itertools.count()

    def trace(frame, event, _):
        if not frame.f_code.co_filename.endswith(
            ("atomic.py", "store.py", "writer_id.py", "cleanup.py")
        ):
            return None
        if event == "line" and next(lines) == number:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

    sys.settrace(trace)
    change(store)


def at_every_step(root):
    start = ModelStore(root / "start", Model.empty("analytic", TINY))
    for name in "abcdef":  # the history is full
        start.change(lambda model, name=name: model.taught(sequence(name)))
    for name, change in CHANGES.items():
        outcomes, source = [], OLDER if name == "migrate" else start.folder
        for line in itertools.count():
            folder = shutil.copytree(source, root / f"{name}{line}")
            child = forked(change_and_die, folder, change, line)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            after = ModelStore(folder)
            outcomes.append(
                "".join(name[0] if source == OLDER else name for name in after.model.views)
            )
            assert all((folder / f"history/{old}.safetensors").is_file() for old in after.history)
            CHANGES["teach"](after)
            assert not list(folder.rglob("*.partial"))
            if status != -signal.SIGKILL:
                break
        print(name, status, line, *(f"[{names}]" for names, _ in itertools.groupby(outcomes)))


def at_random(root, times=200):
    folder, delays = root / "model", random.Random(0)
    acknowledged = kills = 0

    def teach_on(pipe):
        store = ModelStore(folder, Model.empty("analytic", TINY))
        while True:
            CHANGES["teach"](store)
            os.write(pipe, b"%d\n" % store.model.version)

    for _ in range(times):
        heard, pipe = os.pipe()
        child = forked(teach_on, pipe)
        os.close(pipe)
        with os.fdopen(heard) as versions:
            first = versions.readline()
            time.sleep(delays.uniform(0, 0.015))
            os.kill(child, signal.SIGKILL)
            kills += os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
            acknowledged = int([first, *versions][-1])
        model = ModelStore(folder).model
        assert model.version - acknowledged in (0, 1)
        assert model.views == {"new": 12 * model.version}
    print(kills, acknowledged)


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
