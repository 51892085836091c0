"""Where the public datasets come from."""

from dataclasses import dataclass

GIGABYTE = 10**9


@dataclass(frozen=True)
class Archive:
    site: str
    files: tuple[str, ...]  # several for a split archive, in the order of their content
    limit: int  # bytes, packed and unpacked alike; well above the real size
    md5: str | None = None


_CORE50_IMAGES = "http://bias.csr.unibo.it/maltoni/download/core50/"
_CORE50_LISTS = "https://vlomonaco.github.io/core50/data/"
_HOWS = "https://zenodo.org/record/7189434/files/"

HOWS_IMAGES = Archive(_HOWS, ("HOWS_CL_25.z01", "HOWS_CL_25.z02", "HOWS_CL_25.zip"), 500 * GIGABYTE)
_HOWS_FEATURES = Archive(_HOWS, ("HOWS_CL_25_hdf5_features.zip",), 50 * GIGABYTE)

ARCHIVES = {
    "icifar100": [
        Archive(
            "https://www.cs.toronto.edu/~kriz/",
            ("cifar-100-python.tar.gz",),
            GIGABYTE,
            "eb9058c3a382ffc7106e4002c42a8d85",
        )
    ],
    "core50": [
        Archive(
            _CORE50_LISTS,
            ("batches_filelists.zip",),
            5 * GIGABYTE,
            "e3297508a8998ba0c99a83d6b36bde62",
        ),
        Archive(
            _CORE50_IMAGES,
            ("core50_128x128.zip",),
            20 * GIGABYTE,
            "745f3373fed08d69343f1058ee559e13",
        ),
    ],
    "hows": [_HOWS_FEATURES],
    "hows-long": [_HOWS_FEATURES],
}


def advice(dataset: str) -> str:
    addresses = " and ".join(archive.site + archive.files[0] for archive in ARCHIVES[dataset])
    return f"`recall download {dataset} --data DIR` gets it from {addresses}"
