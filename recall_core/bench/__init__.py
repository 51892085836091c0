"""The benchmark. These names are what a file that adds a method or a dataset imports."""

from recall_core.bench.data.dataset import Dataset, Split
from recall_core.bench.methods.base import Method, MethodSettings, Task

__all__ = ["Dataset", "Method", "MethodSettings", "Split", "Task"]
