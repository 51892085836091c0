"""Ray on three hosts: a head that runs nothing, a worker that claims a GPU, and an outsider."""

import json
import secrets
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import bench_data
import pytest
from hosts import address, hosts_on_a_switch

from recall_core.bench.running import cluster, own_code
from recall_core.bench.running.runner import Job
from recall_core.errors import ClusterError

PROGRAMS = Path(sys.executable).parent
HEAD = f"{address(0)}:6379"
WITNESS = """
import os
from pathlib import Path
from types import SimpleNamespace

from recall_core.bench.methods.prototypes import NearestMean
from recall_core.bench.methods.scratch import NaiveScratch


def testify(method):
    place = os.environ["PLACE"], os.environ.get("CUDA_VISIBLE_DEVICES") or "none"
    (Path(os.environ["TESTIMONY"]) / method).write_text(" ".join(place))


class Light(NearestMean):
    name = "light"

    def size(self):
        testify(self.name)
        return super().size()


class Heavy(NaiveScratch):
    name = "heavy"

    @staticmethod
    def arrange(scenario):
        testify("heavy")
        return scenario


METHODS = [Light, Heavy]
"""


def three_hosts(stack, folder):
    (disk := folder / "disk").mkdir()
    shared = ["RAY_USAGE_STATS_ENABLED=0", "RAY_TMPDIR=/dev/shm", f"TESTIMONY={folder}"]
    shared += ["RAY_AUTH_MODE=token", f"RAY_AUTH_TOKEN={secrets.token_hex(32)}"]
    made = hosts_on_a_switch(stack, 3, disk, own_processes=True)
    places = zip(("head", "worker", "outside"), made, strict=True)
    return [[*host, *shared, f"PLACE={place}"] for place, host in places]


def start(host, number, *options):
    command = [PROGRAMS / "ray", "start", f"--node-ip-address={address(number)}", *options]
    subprocess.run([*host, *command, "--object-store-memory=100000000"], check=True, timeout=180)


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:
        head, worker, outside = three_hosts(stack, folder)
        options = ["--head", "--num-cpus=0", "--include-dashboard=false"]
        start([*head, "GRPC_ENABLE_FORK_SUPPORT=0"], 0, *options)
        start(worker, 1, f"--address={HEAD}", "--num-cpus=1", "--num-gpus=1")
        yield SimpleNamespace(head=head, outside=outside, testimony=folder)


def bench_on(host, folder, *options):
    bench_data.folders(folder / "data", "abcd")
    command = ["bench", "folder", "--data", folder / "data", "--out", folder / "out", *options]
    command = [*host, PROGRAMS / "recall", *command, "--cluster", HEAD]
    return subprocess.run(command, capture_output=True, text=True, timeout=400)


def runs_of(done, folder):
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "out/results.json").read_text())["runs"]


def test_from_outside_each_run_goes_to_the_worker_with_the_gpu_that_it_needs(
    started, squares, tmp_path
):
    (tmp_path / "witness.py").write_text(WITNESS)
    options = ["--plugin", tmp_path / "witness.py", "--method", "light,heavy"]
    options += ["--set", "side=8", "--set", "epochs=1", "--backbone", squares]
    runs = runs_of(bench_on(started.outside, tmp_path, *options), tmp_path)
    assert (started.testimony / "light").read_text() == "worker none"
    assert (started.testimony / "heavy").read_text() == "worker 0"
    assert {run["method"]: run["final_accuracy"] for run in runs}["light"] == 100


def test_a_sweep_that_a_node_drives_gives_the_local_numbers(started, bench, squares, tmp_path):
    options = ["--backbone", squares, "--method", "ranpac", "--set", "width=4,8", "--seeds", "2"]
    done = bench_on(started.head, tmp_path, *options)
    remote = runs_of(done, tmp_path)
    assert len(remote) == 4 and "no node" not in done.stderr
    local = bench("folder", tmp_path / "data", *options, "--again")["runs"]
    for there, here in zip(remote, local, strict=True):
        assert there["learn_seconds"] != here["learn_seconds"]
        assert there["confusion"] == here["confusion"]
        assert there["logit_variance"] == pytest.approx(here["logit_variance"])


def test_an_outsider_is_told_why_a_head_without_ray_client_will_not_do(squares, tmp_path):
    listen = "import socket; s = socket.create_server(('', 6379)); print(flush=True); s.accept()"
    with ExitStack() as stack:
        head, _, outside = three_hosts(stack, tmp_path)
        command = [*head, sys.executable, "-c", listen]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            server.stdout.readline()
            done = bench_on(outside, tmp_path, "--backbone", squares)
    message = " ".join(done.stderr.split())
    assert done.returncode == 1
    assert "Connection refused. This computer is no node" in message
    assert f"ray start --address={HEAD} --num-cpus=0" in message


def test_a_host_with_other_code_refuses_the_run():
    job = Job("nearest-mean", "nearest-mean", {}, 0)
    code = own_code.code_of(job)
    assert cluster._run_there(job, bench_data.stream(), code).final_accuracy == 100
    with pytest.raises(ClusterError, match=r"has another recall_core\.arrays"):
        cluster._run_there(job, bench_data.stream(), code | {"recall_core.arrays": "older"})


def test_a_gpu_is_reserved_where_it_is_wanted_and_never_waited_for_in_vain():
    def takes(device, has_gpu):
        return cluster._takes_gpu(Job("horde", "horde", {}, 0, device=device), has_gpu)

    assert [takes(device, True) for device in ("auto", "cuda", "cpu")] == [True, True, False]
    assert not takes("auto", False)
    with pytest.raises(ClusterError, match="no node of the cluster offers a GPU"):
        takes("cuda", False)
