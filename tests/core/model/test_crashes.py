"""Nothing taught is lost: to a kill, a full or read-only disk, or a damaged file."""

import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from made_up import TINY, model_of, sequence

from recall_core import StoreError
from recall_core.errors import LimitError
from recall_core.model.formats import model_file
from recall_core.model.model import Model
from recall_core.model.store import MODEL_FILE, ModelStore

TESTS = Path(__file__).parents[2]
OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]
ON_A_SMALL_DISK = """
import subprocess, sys
from pathlib import Path
from made_up import model_of, sequence
from recall_core.model.store import ModelStore, StoreError

disk = Path(sys.argv[1])
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256k", "none", disk], check=True)
store = ModelStore(disk / "model", model_of("a"))
store.save()

def attempt(name):
    try:
        store.change(lambda model: model.taught(sequence(name)))
    except StoreError as error:
        print(error)
    print("".join(store.model.views), "".join(ModelStore(store.folder).model.views))

for room in (0, 12):  # for nothing, and for the history's copy alone
    (disk / "filler").unlink(missing_ok=True)
    (disk / "filler").write_bytes(bytes((256 - 8 - room) * 1024))
    attempt("b")
(disk / "filler").unlink()
for mode, name in (("ro", "c"), ("rw", "d")):
    subprocess.run(["mount", "-o", f"remount,bind,{mode}", disk], check=True)
    attempt(name)
"""


def python(*arguments, prefix=()):
    command = [*prefix, sys.executable, *arguments]
    paths = os.pathsep.join([str(TESTS), *filter(None, [os.environ.get("PYTHONPATH")])])
    environment = os.environ | {"PYTHONPATH": paths, "OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def teach(store, name):
    return store.change(lambda model: model.taught(sequence([name])))


@pytest.fixture
def store(tmp_path):
    store = ModelStore(tmp_path / "model", Model.empty("analytic", TINY))
    for name in "ab":
        teach(store, name)
    return store


def test_a_kill_at_every_line_of_a_save_leaves_the_old_or_the_new_version(tmp_path):
    reports = [line.split() for line in python("-m", "killed_writer", "at_every_step", tmp_path)]
    assert all(int(report.pop(2)) > 30 for report in reports)
    assert reports == [
        ["teach", "0", "[abcdef]", "[abcdefnew]"],
        ["undo", "0", "[abcdef]", "[abcde]"],
        ["erase", "0", "[abcdef]", "[]"],
        ["merge", "0", "[abcdef]", "[abcdefg]"],
        ["migrate", "0", "[mÄ杯0]", "[Ä杯0]"],
    ]


def test_200_random_kills_lose_no_acknowledged_teach(tmp_path):
    [report] = python("-m", "killed_writer", "at_random", tmp_path)
    kills, taught = map(int, report.split())
    assert taught >= kills == 200


def test_a_really_full_and_a_really_read_only_disk(tmp_path):
    if subprocess.run([*OWN_MOUNTS, "true"], capture_output=True).returncode:
        pytest.skip("needs the right to make a mount namespace")
    lines = python("-c", ON_A_SMALL_DISK, tmp_path, prefix=OWN_MOUNTS)
    for said, line in zip(["No space left"] * 2 + ["Read-only"], lines[:6:2], strict=True):
        assert said in line
    assert [*lines[1::2], lines[-1]] == ["a a"] * 3 + ["ad ad"]


@pytest.mark.parametrize("failing", range(4))
def test_whichever_sync_fails_the_model_stays_as_it_was(store, monkeypatch, failing):
    outcomes = iter([False] * failing + [True])

    def fsync(descriptor):
        if next(outcomes, False):
            raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(StoreError, match="Input/output"):
        teach(store, "c")
    assert list(store.model.views) == list(ModelStore(store.folder).model.views) == ["a", "b"]
    assert not list(store.folder.rglob("*.partial"))


def test_no_flipped_bit_and_no_cut_goes_unnoticed():
    content = model_file.encode(model_of("ab"), [model_file.Earlier(1, "0" * 64)])
    header = 8 + int.from_bytes(content[:8], "little")
    for at in [*range(header), *range(header, len(content), 61)]:
        flipped = content[:at] + bytes([content[at] ^ 1 << at % 8]) + content[at + 1 :]
        for damaged in (flipped, content[:at]):
            with pytest.raises(StoreError):
                model_file.decode(damaged, Path("model"))


def test_a_running_writer_mends_its_file_from_memory_unless_another_wrote_since(store):
    path = store.folder / MODEL_FILE
    path.write_bytes(b"damaged")
    assert list(teach(store, "c").views) == ["a", "b", "c"]
    teach(ModelStore(store.folder), "d")
    path.write_bytes(b"damaged")
    with pytest.raises(StoreError, match="last good version is 3"):
        teach(store, "e")


def test_a_missing_file_does_not_cost_the_history(store):
    (store.folder / MODEL_FILE).unlink()
    with pytest.raises(StoreError, match=r"missing; the last good version is 1.*start anew"):
        ModelStore.open(store.folder)


def test_writers_at_the_same_time_lose_no_update(store):
    def teach_five(name):
        own = ModelStore(store.folder)
        for _ in range(5):
            teach(own, name)

    with ThreadPoolExecutor() as pool:
        list(pool.map(teach_five, "xyz"))
    assert ModelStore(store.folder).model.views == {"a": 12, "b": 12} | dict.fromkeys("xyz", 60)


def test_a_model_past_its_size_is_neither_saved_nor_read(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "MAX_MODEL_BYTES", (store.folder / MODEL_FILE).stat().st_size)
        with pytest.raises(LimitError, match="the new version"):
            teach(store, "c")
    assert list(ModelStore(store.folder).model.views) == ["a", "b"]
    os.truncate(store.folder / MODEL_FILE, 10**11)
    with pytest.raises(LimitError, match="may have 2000000000"):
        ModelStore(store.folder)
