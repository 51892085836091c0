"""Which of our own code a run depends on, so that a change to it is noticed."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from recall_core.bench.running.registry import find_methods
from recall_core.bench.running.runner import Job, run

PACKAGE = "recall_core"
ROOT = Path(__file__).parents[3]

Digests = dict[str, str]  # by module


def code_of(job: Job) -> Digests:
    """The runner, the method, and all of this package that they import."""
    kind = find_methods([job.plugin] if job.plugin else [])[job.method].method
    strategy = getattr(kind, "strategy", "").partition(":")[0]
    waiting = [run.__module__, kind.__module__, *kind.needs, strategy]
    if job.plugin:
        waiting += _named_in(job.plugin.source, "")
    found: Digests = {}
    while waiting:
        if (module := waiting.pop()) not in found and (digest := _digest(module)):
            found[module] = digest
            waiting += _imports(module)
    return found


def changed(code: Digests) -> list[str]:
    """Those of the modules that read otherwise here and now."""
    return [module for module, digest in code.items() if _digest(module) != digest]


def _digest(module: str) -> str | None:
    source = _source(module)
    return None if source is None else hashlib.sha256(source).hexdigest()[:16]


@cache
def _source(module: str) -> bytes | None:
    """Read once, as the process goes on running what it has imported. None if it is not ours."""
    path = _file(module)
    return path.read_bytes() if module.partition(".")[0] == PACKAGE and path.is_file() else None


def _file(module: str) -> Path:
    path = ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _imports(module: str) -> Iterable[str]:
    package = ".".join(_file(module).parent.relative_to(ROOT).parts)
    return tuple(_named_in(_source(module) or b"", package))


def _named_in(source: bytes, package: str) -> Iterator[str]:
    """Every name that may be an imported module, also inside functions."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield from (origin, *(f"{origin}.{alias.name}" for alias in node.names))
