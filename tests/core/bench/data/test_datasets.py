import os
import pickle
import shutil

import bench_data
import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from recall_core.bench import Dataset, Split
from recall_core.bench.data.pickles import read_pickle
from recall_core.bench.running.registry import find_datasets
from recall_core.errors import DatasetError

load = find_datasets()


@pytest.fixture(scope="module")
def hows_features(tmp_path_factory):
    return bench_data.hows_features(tmp_path_factory.mktemp("features"))


@pytest.fixture(scope="module")
def hows_images(tmp_path_factory):
    return bench_data.hows_images(tmp_path_factory.mktemp("images"))


@pytest.fixture(scope="module")
def core50(tmp_path_factory):
    return bench_data.core50(tmp_path_factory.mktemp("core50"), lists=True)


@pytest.mark.weights
def test_cifar_from_its_files_to_the_results(bench, tmp_path, photos):
    train = {name: shown.taught[:4] for name, shown in photos.items()}
    test = {name: shown.asked[:1] for name, shown in photos.items()}
    data = bench_data.cifar(tmp_path, train, test)
    results = bench("icifar100", data / "cifar-100-python", "--sequence-size", "4", draw=True)
    assert results["categories"] == list(photos)
    [run] = results["runs"]
    assert (run["method"], run["seed"], run["backbone"]) == ("analytic", 0, "resnet50")
    assert run["final_accuracy"] >= 75
    assert "61.15 ± 0.29" in (tmp_path / "out" / "report.html").read_text()


def test_cifar_keeps_its_pixels_and_its_natural_order(tmp_path, caplog):
    images = {f"class {n}": [bench_data.pattern(n)] for n in range(100)}
    dataset = load["icifar100"](bench_data.cifar(tmp_path, images, images))
    assert np.array_equal(dataset.train.samples[37], bench_data.pattern(37))
    assert dataset.sequences[3] == list(range(30, 40))
    assert "train images: found 100, but the published dataset has 50000" in caplog.text


def test_core50_scores_every_twentieth_frame_of_each_sequence(bench, core50, squares):
    results = bench("core50", core50, "--backbone", squares)
    assert list(map(len, results["sequences"])) == [10] + [5] * 8
    assert results["categories"][9:11] == ["remote control (o46)", "glasses (o30)"]
    assert results["test_images"] == 5 + 8 * 3  # of 90, and of eight times 45
    assert results["runs"][0]["final_sequence_mean"] == 100


def test_core50s_pickles_and_lists_agree(core50, tmp_path):
    listed, pickled = load["core50"](core50), load["core50"](bench_data.core50(tmp_path, False))
    assert (listed.categories, listed.sequences) == (pickled.categories, pickled.sequences)
    assert [p.name for p in listed.test.samples] == [p.name for p in pickled.test.samples]
    (tmp_path / "core50_128x128/s1/o6/C_01_06_002.png").unlink()
    with pytest.raises(DatasetError, match=r"C_01_06_002.png is listed, but missing.*recall down"):
        load["core50"](tmp_path)


def test_core50_with_labels_by_kind_is_refused(core50, tmp_path):
    shutil.copytree(core50, tmp_path, dirs_exist_ok=True)
    with (tmp_path / "batches_filelists/NC_inc/run0/test_filelist.txt").open("a") as file:
        file.write("s3/o2/C_03_02_000.png 0\n")
    with pytest.raises(DatasetError, match=r"one label each.*\(0, 1\), \(0, 2\)"):
        load["core50"](tmp_path)


def test_hows_features_run_with_the_authors_settings(bench, hows_features, caplog):
    results = bench("hows", hows_features, "--method", "analytic,recall-var", "--set", "width=16")
    assert not [record for record in caplog.records if record.levelname == "WARNING"]
    analytic, recall = sorted(results["runs"], key=lambda run: run["method"])
    assert analytic["final_accuracy"] == 100
    assert (recall["settings"]["omega"], recall["settings"]["epochs"]) == (1.577, 5)
    long = load["hows-long"](hows_features / "HOWS_CL_25_hdf5_features")
    assert list(map(len, long.sequences)) == [3] + [2] * 11
    assert (long.preset, long.rows_per_image) == ("hows-long-published", 2)


def test_hows_images(bench, hows_images, squares):
    results = bench("hows-long", hows_images, "--backbone", squares)
    assert (len(results["sequences"]), results["categories"][12]) == (12, "teddy")
    assert results["runs"][0]["final_accuracy"] == 100
    assert len(load["hows"](hows_images).sequences) == 5


@pytest.mark.parametrize(
    ("key", "content", "message"),
    [
        ("features", np.ones((10, 1280)), r"shape \(10, 1280\), not 2048 for each of its 10"),
        ("labels", np.arange(10), r"labels of shape \(10,\), not a one-hot row"),
        ("labels", np.eye(10), r"trains on the labels \[5, 6, 7, 8, 9\].*also hold \[0, 1"),
        ("path", None, r"seq1/validation/resnet50_data.hdf5 is not in the documented.*path"),
    ],
)
def test_a_guess_about_hows_that_proves_wrong_is_named(
    hows_features, tmp_path, key, content, message
):
    shutil.copytree(hows_features, tmp_path, dirs_exist_ok=True)
    with h5py.File(next(tmp_path.glob("**/seq1/validation/resnet50_data.hdf5")), "a") as file:
        del file[key]
        if content is not None:
            file[key] = content
    with pytest.raises(DatasetError, match=message):
        load["hows"](tmp_path)


def test_hows_in_another_label_order_is_named(hows_features, tmp_path, caplog):
    shutil.copytree(hows_features, tmp_path, dirs_exist_ok=True)
    with h5py.File(next(tmp_path.glob("**/base/train/resnet50_data.hdf5")), "a") as file:
        file["path"][4] = "/x/Images/bag/1/0/0.hdf5"
    load["hows"](tmp_path)
    assert "bag/1/0/0.hdf5" in caplog.text
    assert "found 1, but the published dataset has 13" in caplog.text


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("icifar100", "cifar-100-python/meta is not in .*recall download icifar100.*toronto"),
        ("core50", "core50_128x128/s1 is not in .*recall download core50.*unibo"),
        ("hows-long", "base/train/resnet50_data_long_version.hdf5 is not in .*zenodo"),
        ("folder", "train is not in .*needs train/CATEGORY/"),
    ],
)
def test_missing_data_names_the_file_and_its_source(name, message, tmp_path):
    for data in (tmp_path, tmp_path / "absent"):
        with pytest.raises(DatasetError, match=message):
            load[name](data)


def test_folders_as_people_keep_them(tmp_path):
    bench_data.folders(tmp_path, ["Äpfel", "b", "c"])
    (tmp_path / "test/Äpfel").rename(tmp_path / "test/A\u0308pfel")
    (tmp_path / "train/b/Thumbs.db").write_text("")
    (tmp_path / "train").rename(tmp_path / "Train")
    dataset = load["folder"](tmp_path)
    assert [dataset.categories[label] for label in dataset.test.labels[::2]] == ["Äpfel", "b", "c"]
    assert len(dataset.train.labels) == 15
    (tmp_path / "test/c").rename(tmp_path / "test/C")
    with pytest.raises(DatasetError, match="test/ has the category 'C', but train/"):
        load["folder"](tmp_path)


@given(st.lists(st.integers(2, 30), min_size=1, max_size=6))
def test_validation_is_cut_from_the_training_images_alone(counts):
    labels = np.random.default_rng(0).permutation(np.repeat(range(len(counts) + 1), [*counts, 5]))
    rows = np.arange(len(labels))[:, None]
    names = list(map(str, range(len(counts) + 1)))
    whole = Dataset(names, Split(rows, labels), Split(-1 - rows, labels), [range(len(names))])
    cut = whole.for_validation()
    assert sorted([*cut.train.samples.flat, *cut.test.samples.flat]) == list(range(len(labels)))
    assert np.array_equal(labels[cut.test.samples[:, 0]], cut.test.labels)
    assert set(cut.train.labels) == set(labels)


@given(
    array=arrays(st.sampled_from(["u1", "<i8", ">i4", "?"]), array_shapes(max_side=3)),
    protocol=st.integers(0, 5),
    fortran=st.booleans(),
)
def test_arrays_survive_the_careful_unpickler(tmp_path_factory, array, protocol, fortran):
    path = tmp_path_factory.getbasetemp() / "array.pkl"
    path.write_bytes(pickle.dumps({"a": array.T if fortran else array}, protocol))
    assert np.array_equal(np.asarray(read_pickle(path)["a"]), array.T if fortran else array)


def test_an_array_as_python_2_pickled_it(tmp_path):
    (tmp_path / "old").write_bytes(
        b"\x80\x02cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R(K\x01"
        b"K\x03\x85cnumpy\ndtype\nU\x02u1K\x00K\x01\x87R(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff"
        b"\xff\xffK\x00tb\x89U\x03\x00\x80\xfftb."
    )
    assert np.asarray(read_pickle(tmp_path / "old")).tolist() == [0, 128, 255]


def test_a_pickle_runs_no_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    refused = {"would run posix.mkdir": MakesFolder(), "array of the type": np.array([{}])}
    for message, content in refused.items():
        (tmp_path / "meta").write_bytes(pickle.dumps(content))
        with pytest.raises(DatasetError, match=message):
            load["icifar100"](tmp_path)
    assert not (tmp_path / "made").exists()
