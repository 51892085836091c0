"""Ray on three hosts: a head that runs nothing, a worker that claims a GPU, and an outsider."""

import json
import secrets
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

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


@pytest.fixture
def hosts(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    shared = ["RAY_USAGE_STATS_ENABLED=0", "RAY_TMPDIR=/dev/shm", f"TESTIMONY={tmp_path}"]
    shared += ["RAY_AUTH_MODE=token", f"RAY_AUTH_TOKEN={secrets.token_hex(32)}"]
    with ExitStack() as stack:
        made = hosts_on_a_switch(stack, 3, disk, own_processes=True)
        places = zip(("head", "worker", "outside"), made, strict=True)
        yield [[*host, *shared, f"PLACE={place}"] for place, host in places]


def start(host, number, *options):
    command = [PROGRAMS / "ray", "start", f"--node-ip-address={address(number)}", *options]
    subprocess.run([*host, *command, "--object-store-memory=100000000"], check=True, timeout=180)


def bench(host, folder, *options):
    command = ["bench", "folder", "--data", folder / "data", "--out", folder / "out", *options]
    return subprocess.run(
        [*host, PROGRAMS / "recall", *command], capture_output=True, text=True, timeout=400
    )


def test_from_outside_each_run_goes_to_the_worker_with_the_gpu_that_it_needs(
    hosts, squares, tmp_path
):
    head, worker, outside = hosts
    start(
        [*head, "GRPC_ENABLE_FORK_SUPPORT=0"],
        0,
        "--head",
        "--num-cpus=0",
        "--include-dashboard=false",
    )
    start(worker, 1, f"--address={HEAD}", "--num-cpus=1", "--num-gpus=1")
    bench_data.folders(tmp_path / "data", "abcd")
    (tmp_path / "witness.py").write_text(WITNESS)
    options = ["--plugin", tmp_path / "witness.py", "--method", "light,heavy"]
    options += ["--set", "side=8", "--set", "epochs=1", "--backbone", squares]
    done = bench(outside, tmp_path, *options, "--cluster", HEAD)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "light").read_text() == "worker none"
    assert (tmp_path / "heavy").read_text() == "worker 0"
    runs = json.loads((tmp_path / "out/results.json").read_text())["runs"]
    assert {run["method"]: run["final_accuracy"] for run in runs}["light"] == 100


def test_an_outsider_is_told_why_a_head_without_ray_client_will_not_do(hosts, squares, tmp_path):
    head, _, outside = hosts
    listen = "import socket; s = socket.create_server(('', 6379)); print(flush=True); s.accept()"
    bench_data.folders(tmp_path / "data", "ab")
    with subprocess.Popen([*head, sys.executable, "-c", listen], stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        done = bench(outside, tmp_path, "--backbone", squares, "--cluster", HEAD)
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
