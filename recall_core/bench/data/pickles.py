"""Reads the datasets' pickles without running anything that they name."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recall_core.errors import DatasetError


def read_pickle(path: Path) -> Any:
    """Plain values, with stand-ins for NumPy's arrays that `np.asarray` accepts."""
    try:
        with path.open("rb") as file:
            return _Unpickler(file, encoding="latin1").load()
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise DatasetError(f"cannot read {path}: {error}") from error


class _Dtype:
    """NumPy's own could be made to take a file's bytes for pointers to objects."""

    def __init__(self, code: str, *_: object) -> None:
        self.dtype = np.dtype(code)
        if self.dtype.kind not in "biufU":
            raise pickle.UnpicklingError(f"it holds an array of the type {code!r}")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    def __init__(self, *_: object) -> None:
        self._array: NDArray[Any] = np.empty(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, dtype, fortran, content = state
        self._array = _from_buffer(content, dtype, shape, "F" if fortran else "C")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self._array, dtype)


def _bytes(content: str | bytes, *_: object) -> bytes:
    return content.encode("latin1") if isinstance(content, str) else content


def _from_buffer(content: str | bytes, dtype: _Dtype, shape: Any, order: Any) -> NDArray[Any]:
    return np.asarray(np.frombuffer(_bytes(content), dtype.dtype).reshape(shape, order=order))


def _buffered_array(*arguments: Any) -> _Array:
    array = _Array()
    array._array = _from_buffer(*arguments)
    return array


def _scalar(dtype: _Dtype, content: str | bytes) -> Any:
    return _from_buffer(content, dtype, (), "C").item()


_STAND_INS = {
    ("numpy", "dtype"): _Dtype,
    ("numpy", "ndarray"): _Array,
    ("numpy", "_reconstruct"): _Array,
    ("numpy", "_frombuffer"): _buffered_array,
    ("numpy", "scalar"): _scalar,
    ("_codecs", "encode"): _bytes,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        stand_in = _STAND_INS.get((module.partition(".")[0], name))
        if stand_in is None:
            raise pickle.UnpicklingError(f"it would run {module}.{name}, which no dataset needs")
        return stand_in
