"""Against a server on loopback."""

import hashlib
import io
import shutil
import subprocess
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import bench_data
import numpy as np
import pytest

from recall_core.arrays import no_progress
from recall_core.bench.data.download import install
from recall_core.bench.data.sources import Archive
from recall_core.bench.running.registry import find_datasets
from recall_core.cli.main import app
from recall_core.errors import DatasetError, LimitError

NOISE = np.random.default_rng(0).bytes(400_000)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, content = self.server, self.server.files.get(self.path[1:])
        if content is None:
            self.send_error(404)
            return
        start = int(self.headers["Range"][6:-1]) if site.resumes else 0
        site.starts.append(start)
        self.send_response(206 if site.resumes else 200)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        self.wfile.write(content[start : site.cut_at])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.starts, server.resumes, server.cut_at = {}, [], True, None
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def offer(site, name, content, limit=10**6):
    site.files[name] = content
    return Archive(site.url, (name,), limit, hashlib.md5(content).hexdigest())


def download(dataset, site, folder, *options):
    arguments = ["download", dataset, "--data", str(folder), "--mirror", site.url, *options]
    app(arguments, standalone_mode=False)


@pytest.mark.parametrize("resumes", [True, False])
def test_an_interrupted_download_carries_on(site, tmp_path, resumes):
    archive = offer(site, "a.zip", zipped({"set/noise": NOISE}))
    site.cut_at, site.resumes = 300_000, resumes
    with pytest.raises(DatasetError, match="run the command again"):
        install(archive, tmp_path, no_progress)
    site.cut_at, reports = None, []
    assert install(archive, tmp_path, lambda *report: reports.append(report))
    assert (tmp_path / "set/noise").read_bytes() == NOISE
    assert (site.starts[1] > 200_000) == resumes
    assert ("a.zip (kB)", 400, 400) in reports
    assert not install(archive, tmp_path, no_progress)
    shutil.rmtree(tmp_path / "set")
    assert install(archive, tmp_path, no_progress)
    assert len(site.starts) == 2


def test_what_is_downloaded_loads(site, tmp_path):
    tree = bench_data.hows_features(tmp_path / "tree")
    files = {str(path.relative_to(tree)): path.read_bytes() for path in tree.glob("**/*.*")}
    site.files["HOWS_CL_25_hdf5_features.zip"] = zipped(files)
    download("hows", site, tmp_path / "data")
    assert len(find_datasets()["hows"](tmp_path / "data").train.labels) == 100


@pytest.mark.skipif(not shutil.which("zip"), reason="needs Info-ZIP's zip to split an archive")
def test_a_split_archive(site, tmp_path):
    (tmp_path / "HOWS_CL_25/Images").mkdir(parents=True)
    files = {f"HOWS_CL_25/Images/{n}.hdf5": NOISE[n : n + 50_000] for n in range(3)}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    subprocess.run(
        ["zip", "-qr", "-s64k", "HOWS_CL_25.zip", "HOWS_CL_25"], cwd=tmp_path, check=True
    )
    site.files = {path.name: path.read_bytes() for path in tmp_path.glob("*.z*")}
    download("hows", site, tmp_path / "data", "--images")
    assert {name: (tmp_path / "data" / name).read_bytes() for name in files} == files


def test_wrong_and_missing_files_are_named(site, tmp_path):
    with pytest.raises(DatasetError, match=r"cifar-100-python.tar.gz \(404\)"):
        download("icifar100", site, tmp_path)
    site.files["cifar-100-python.tar.gz"] = site.files["HOWS_CL_25_hdf5_features.zip"] = b"<html>"
    with pytest.raises(DatasetError, match="not eb9058c3a382ffc7106e4002c42a8d85; delete it"):
        download("icifar100", site, tmp_path)
    with pytest.raises(DatasetError, match="is damaged"):
        download("hows", site, tmp_path)


@pytest.mark.parametrize("name", ["../../outside", "a/../../../outside", "{root}/outside"])
def test_nothing_is_unpacked_outside_the_folder(site, tmp_path, name):
    archive = offer(site, "a.zip", zipped({"set/ok": b"1", name.format(root=tmp_path): b"2"}))
    with pytest.raises(DatasetError, match="leads out of its folder"):
        install(archive, tmp_path / "data", no_progress)
    assert not (tmp_path / "outside").exists()
    assert not (tmp_path / "data/set").exists()


def test_links_are_not_made(site, tmp_path):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        link = tarfile.TarInfo("set/link")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        tar.addfile(link)
        tar.addfile(tarfile.TarInfo("set/link/file"))
    install(offer(site, "a.tar.gz", content.getvalue()), tmp_path / "data", no_progress)
    assert (tmp_path / "data/set/link/file").is_file()
    assert not (tmp_path / "file").exists()


def test_the_limit_holds_packed_and_unpacked(site, tmp_path):
    for name, content in {"large.zip": NOISE, "swelling.zip": bytes(400_000)}.items():
        with pytest.raises(LimitError, match="100000 bytes"):
            install(offer(site, name, zipped({"x": content}), 100_000), tmp_path, no_progress)
    assert not (tmp_path / "x").exists()


def test_the_users_own_folder_is_not_replaced(site, tmp_path):
    (tmp_path / "set").mkdir()
    with pytest.raises(DatasetError, match="set exists; move it away"):
        install(offer(site, "a.zip", zipped({"set/x": b""})), tmp_path, no_progress)
