"""Sections of a parameter file that ROS would pass over without a word."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from recall_ros.base.settings import ALL_SETTINGS

NODES = [f"{name}_node" for name in ALL_SETTINGS]

Section = tuple[str, dict[str, Any]]  # its head, and its values as text


def plain_values(arguments: list[str], node: str) -> dict[str, Any]:
    """What sections with a plain head give `node`, a full name, and nothing later overrides.

    ROS takes a plain `learner_node:` for the root namespace's. People mean theirs.
    """
    values: dict[str, Any] = {}
    for option, word in pairwise(arguments):
        if option in ("-p", "--param"):
            values.pop(word.partition(":=")[0], None)
        for head, given in _sections_of(word) if option == "--params-file" else []:
            if _matches(head, node):
                values = {name: text for name, text in values.items() if name not in given}
            elif head == node.rpartition("/")[2]:
                values |= given
    return values


def idle_sections(arguments: list[str], node: str) -> Iterator[str]:
    """A warning for each section that seems meant for `node`, but is not its."""
    own = node.rpartition("/")[2]
    for file in (word for option, word in pairwise(arguments) if option == "--params-file"):
        heads = [head for head, _ in _sections_of(file)]
        for name in (head.rpartition("/")[2] for head in heads):
            if name not in NODES and (close := get_close_matches(name.lower(), NODES, 1, 0.85)):
                yield f"{name!r} has no effect; did you mean {close[0]}?"
        named = [head for head in heads if head.rpartition("/")[2] == own]
        if named and not any(head == own or _matches(head, node) for head in named):
            yield f"{named[0]!r} in {file} has no effect on {node}; head the section /**/{own}"


def _sections_of(file: str) -> list[Section]:
    """From YAML's tree, as a dict would lose the first of two sections with one head."""
    try:
        return list(_sections(yaml.compose(Path(file).read_bytes(), yaml.BaseLoader)))
    except (OSError, yaml.YAMLError):  # ROS has read it, and takes a little more than PyYAML
        return []


def _sections(tree: yaml.Node | None, above: str = "") -> Iterator[Section]:
    """Namespaces may be nested keys."""
    for key, below in tree.value if isinstance(tree, yaml.MappingNode) else []:
        if key.value != "ros__parameters":
            yield from _sections(below, f"{above}/{key.value}" if above else str(key.value))
        elif isinstance(below, yaml.MappingNode):
            yield above, yaml.BaseLoader("").construct_document(below)


def _matches(head: str, node: str) -> bool:
    wildcards = {"**": r"(/\w+)*", "*": r"/\w+"}
    parts = (wildcards.get(part, f"/{re.escape(part)}") for part in head.split("/") if part)
    return re.fullmatch("".join(parts), node) is not None
