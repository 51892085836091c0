"""Small datasets in the public ones' documented layouts, and small streams of features."""

import pickle
from itertools import product

import h5py
import made_up
import numpy as np
from PIL import Image

from recall_core.bench.data.dataset import in_groups
from recall_core.bench.data.datasets.hows import CATEGORIES
from recall_core.bench.data.stream import Stream
from recall_core.networks.backbones.preprocess import resize

CORE50_RUN_0 = [list(range(1, 50, 5))] + [
    list(range(first, first + 21, 5)) for first in (30, 3, 27, 5, 2, 4, 28, 29)
]
HOWS_SEQUENCES = {
    "": [range(first, first + 5) for first in range(0, 25, 5)],
    "_long_version": [range(3)] + [range(2 * s + 1, 2 * s + 3) for s in range(1, 12)],
}


def stream(categories=6, size=2, images=30):
    names = [f"category {number}" for number in range(categories)]
    parts = []
    for count, seed in ((images, 0), (10, 1)):
        parts.append(np.concatenate([made_up.features(name, count, seed) for name in names]))
        parts.append(np.arange(categories).repeat(count))
    return Stream("tiny", *parts, in_groups(range(categories), size), 1.0)


def pattern(category, view=0):
    """Coloured squares that `category` decides, under noise that `view` decides."""
    squares = np.random.default_rng(category).integers(20, 235, (4, 4, 3)).repeat(8, 0).repeat(8, 1)
    noise = np.random.default_rng([category, view]).integers(-20, 20, squares.shape)
    return (squares + noise).astype(np.uint8)


def folders(root, names):
    for category, name in enumerate(names):
        for part, views in {"train": range(5), "test": range(5, 7)}.items():
            (root / part / name).mkdir(parents=True)
            for view in views:
                Image.fromarray(pattern(category, view)).save(root / part / name / f"{view}.png")
    return root


def cifar(root, train, test, protocol=2):
    """`train` and `test` hold each class's images by name."""
    folder = root / "cifar-100-python"
    folder.mkdir(parents=True)
    (folder / "meta").write_bytes(pickle.dumps({"fine_label_names": list(train)}, protocol))
    for part, classes in {"train": train, "test": test}.items():
        pairs = [(label, i) for label, images in enumerate(classes.values()) for i in images]
        rows = np.stack([resize(image, 32).transpose(2, 0, 1).ravel() for _, image in pairs])
        content = {"data": rows, "fine_labels": [label for label, _ in pairs]}
        (folder / part).write_bytes(pickle.dumps(content, protocol))
    return root


def core50(root, lists):
    """Three training frames and nine test frames of each object."""
    label = {number: n for n, number in enumerate(o for batch in CORE50_RUN_0 for o in batch)}

    def frames(objects, sessions, count):
        listed = []
        for session, number, frame in product(sessions, objects, range(count)):
            path = f"s{session}/o{number}/C_{session:02}_{number:02}_{frame:03}.png"
            (root / "core50_128x128" / path).parent.mkdir(parents=True, exist_ok=True)
            image = Image.fromarray(pattern(number, 10 * session + frame))
            image.save(root / "core50_128x128" / path)
            listed.append((path, label[number]))
        return listed

    batches = [frames(objects, [1], 3) for objects in CORE50_RUN_0]
    batches.append(frames(range(1, 51), [3, 7, 10], 3))
    if lists:
        folder = root / "batches_filelists" / "NC_inc" / "run0"
        folder.mkdir(parents=True)
        for name, batch in zip(
            [*(f"train_batch_{n:02}" for n in range(9)), "test"], batches, strict=True
        ):
            lines = "".join(f"{path} {label}\r\n" for path, label in batch)
            (folder / f"{name}_filelist.txt").write_text(f"\ufeff{lines}\r\n")
        return root
    paths = sorted(path for batch in batches for path, _ in batch)
    lookup = [[np.int64(paths.index(path)) for path, _ in batch] for batch in batches]
    labels = [[label for _, label in batch] for batch in batches]
    for name, content in {
        "paths": paths,
        "LUP": {"nc": [lookup]},
        "labels": {"nc": [labels]},
    }.items():
        (root / f"{name}.pkl").write_bytes(pickle.dumps(content, 2))
    return root


def hows_features(root):
    """Each training image has one augmented copy."""
    for suffix, sequences in HOWS_SEQUENCES.items():
        for number, labels in enumerate(sequences):
            for mode, count in {"train": 4, "validation": 2}.items():
                folder = root / "HOWS_CL_25_hdf5_features" / "features_hdf5"
                folder = folder / (f"seq{number}" if number else "base") / mode
                folder.mkdir(parents=True, exist_ok=True)
                rows = np.repeat(labels, count)
                noise = np.random.default_rng(count).uniform(0.8, 1.2, (len(rows), 2048))
                centres = [np.random.default_rng(label).exponential(size=2048) for label in rows]
                with h5py.File(folder / f"resnet50_data{suffix}.hdf5", "w") as file:
                    file["features"] = (centres * noise).astype(np.float32)
                    file["labels"] = np.eye(labels[-1] + 1)[rows]
                    file["path"] = [f"/x/Images/{CATEGORIES[label]}/1/0/0.hdf5" for label in rows]
                (folder / f"collection{suffix}.yaml").write_text(
                    f"nr_images: {2 * len(labels)}\nx.shape: !!python/tuple [224, 224, 3]\n"
                )
    return root


def hows_images(root):
    """With the folders in lower case and the lists capitalised, as the authors' two sources are."""
    home = root / "HOWS_CL_25"
    (home / "sequences").mkdir(parents=True)
    folder_names = ["teddy_fix" if name == "teddy" else name for name in CATEGORIES]
    for instance, mode in enumerate(("validation", "training")):
        for label, name in enumerate(folder_names):
            (scene := home / "images" / name / str(instance) / "0").mkdir(parents=True)
            for view in range(3):
                with h5py.File(scene / f"{view}.hdf5", "w") as file:
                    file["colors"] = pattern(label, 3 * instance + view)
        for suffix, sequences in HOWS_SEQUENCES.items():
            for number, labels in enumerate(sequences):
                lines = [
                    f"Images/{folder_names[label]}/{instance}/0/{view}.hdf5\n"
                    for label in labels
                    for view in range(3)
                ]
                (home / "sequences" / f"{mode}_{number}{suffix}.txt").write_text("".join(lines))
    return root
