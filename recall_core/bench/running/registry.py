"""Finds the methods and the datasets: in their two packages, and in the user's files."""

import importlib
import pkgutil
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from typing_extensions import Self

from recall_core.bench.data.dataset import Dataset
from recall_core.bench.methods.base import Method, ScratchMethod
from recall_core.errors import InvalidInputError

Loader = Callable[[Path], Dataset]


@dataclass(frozen=True)
class Plugin:
    """Holds the text, so that it reaches a cluster's other hosts."""

    path: str
    source: bytes

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls(str(path), path.read_bytes())
        except OSError as error:
            raise InvalidInputError(f"cannot read the plugin {path}: {error.strerror}") from error

    def load(self) -> ModuleType:
        module = ModuleType(f"recall_plugin_{Path(self.path).stem}")
        sys.modules[module.__name__] = module  # where dataclasses and pydantic look for it
        exec(compile(self.source, self.path, "exec"), vars(module))
        if not {"METHODS", "DATASETS"} & vars(module).keys():
            raise InvalidInputError(f"the plugin {self.path} defines neither METHODS nor DATASETS")
        return module


@dataclass(frozen=True)
class RegisteredMethod:
    method: type[Method] | type[ScratchMethod]
    plugin: Plugin | None

    @property
    def from_scratch(self) -> bool:
        return issubclass(self.method, ScratchMethod)


def find_methods(plugins: Sequence[Plugin] = ()) -> dict[str, RegisteredMethod]:
    return {
        method.name: RegisteredMethod(method, plugin)
        for module, plugin in _modules("methods", plugins)
        for method in getattr(module, "METHODS", ())
    }


def find_datasets(plugins: Sequence[Plugin] = ()) -> dict[str, Loader]:
    return {
        name: loader
        for module, _ in _modules("data.datasets", plugins)
        for name, loader in getattr(module, "DATASETS", {}).items()
    }


def _modules(kind: str, plugins: Sequence[Plugin]) -> Iterator[tuple[ModuleType, Plugin | None]]:
    package = importlib.import_module(f"recall_core.bench.{kind}")
    for module in pkgutil.iter_modules(package.__path__):
        yield importlib.import_module(f"{package.__name__}.{module.name}"), None
    for plugin in plugins:
        yield plugin.load(), plugin
