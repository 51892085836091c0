"""How much memory a piece of work takes at its peak."""

import ctypes
import gc
import threading

import psutil
from typing_extensions import Self

MEGABYTE = 1e6
SAMPLE_SECONDS = 0.02


class PeakMemory:
    """The rise of this process's resident memory. NumPy's and torch's allocations both count."""

    def __enter__(self) -> Self:
        gc.collect()
        # Memory that an earlier run freed would be reused without showing.
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
        self.bytes = 0
        self._process, self._over = psutil.Process(), threading.Event()
        self._start = self._process.memory_info().rss
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._watcher.join()
        self._sample()

    def _watch(self) -> None:
        while not self._over.wait(SAMPLE_SECONDS):
            self._sample()

    def _sample(self) -> None:
        self.bytes = max(self.bytes, self._process.memory_info().rss - self._start)
