"""Sections of a parameter file that ROS would pass over without a word."""

import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path

import yaml

from recall_core.paths import in_memory
from recall_ros.base.settings import ALL_SETTINGS

OPTION = "--params-file"
NODES = [f"{name}_node" for name in ALL_SETTINGS]


def in_any_namespace(arguments: list[str]) -> list[str]:
    """ROS takes a plain `learner_node:` for the root namespace's. People mean theirs."""
    rest = (_widened(word) if last == OPTION else word for last, word in pairwise(arguments))
    return [*arguments[:1], *rest]


def idle_sections(arguments: list[str], node: str) -> Iterator[str]:
    """A warning for each section that seems meant for `node`, a full name, but is not its."""
    own = node.rpartition("/")[2]
    for file in (word for last, word in pairwise(arguments) if last == OPTION):
        sections = list(_sections(_tree(file)))
        for name in (section.rpartition("/")[2] for section in sections):
            if name not in NODES and (close := get_close_matches(name.lower(), NODES, 1, 0.85)):
                yield f"{name!r} has no effect; did you mean {close[0]}?"
        named = [section for section in sections if section.rpartition("/")[2] == own]
        if named and not any(section == own or _matches(section, node) for section in named):
            yield f"{named[0]!r} in {file} has no effect on {node}; head the section /**/{own}"


def _widened(file: str) -> str:
    tree = _tree(file)
    plain = [key for key, _ in _entries(tree) if key.value in NODES]
    if not plain:
        return file
    # Only the heads are replaced, since ROS and PyYAML read some values differently.
    text = _text(file)
    for key in reversed(plain):
        text = f'{text[: key.start_mark.index]}"/**/{key.value}"{text[key.end_mark.index :]}'
    return str(in_memory(text.encode()))


def _text(file: str) -> str:
    return Path(file).read_text("utf-8-sig")


def _tree(file: str) -> yaml.Node | None:
    with suppress(OSError, ValueError, yaml.YAMLError):  # ROS names what is wrong with it
        tree: yaml.Node | None = yaml.compose(_text(file), yaml.BaseLoader)
        return tree
    return None


def _entries(tree: yaml.Node | None) -> list[tuple[yaml.Node, yaml.Node]]:
    return list(tree.value) if isinstance(tree, yaml.MappingNode) else []


def _sections(tree: yaml.Node | None, above: str = "") -> Iterator[str]:
    """Namespaces may be nested keys."""
    for key, below in _entries(tree):
        if key.value == "ros__parameters":
            yield above
        else:
            yield from _sections(below, f"{above}/{key.value}" if above else str(key.value))


def _matches(section: str, node: str) -> bool:
    wildcards = {"**": r"(/\w+)*", "*": r"/\w+"}
    parts = (wildcards.get(part, f"/{re.escape(part)}") for part in section.split("/") if part)
    return re.fullmatch("".join(parts), node) is not None
