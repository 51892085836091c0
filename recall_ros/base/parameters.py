"""Declare a settings class as ROS parameters, and keep it up to date."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import Field, fields, replace
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Any, Generic, TypeVar

import yaml
from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)

from recall_core.errors import InvalidInputError, check_choice
from recall_ros.base.settings import NODE_SETTINGS, NodeSettings

Settings = TypeVar("Settings", bound=NodeSettings)


class Parameters(Generic[Settings]):
    def __init__(self, node: Any, defaults: Settings, configured: Callable[[], bool]) -> None:
        self.current = defaults
        self._configured = configured
        self._fields = {field.name: field for field in fields(defaults)}
        node.add_on_set_parameters_callback(self._on_set)
        for field in self._fields.values():
            node.declare_parameter(field.name, field.default, _descriptor(field))
        # A file's `/**` section reaches every node, so the other nodes' names are no mistake.
        ours = {field.name for kind in NODE_SETTINGS.values() for field in fields(kind)}
        for name in node._parameter_overrides:
            if name not in ours and not node.has_parameter(name):
                node.get_logger().warning(f"there is no parameter {name!r}; it has no effect")
        for section, meant in _misspelled_sections(sys.argv):
            node.get_logger().warning(f"{section!r} has no effect; did you mean {meant}?")

    def _on_set(self, parameters: list[Any]) -> SetParametersResult:
        changes = {}
        try:
            for parameter in parameters:
                if field := self._fields.get(parameter.name):
                    changes[field.name] = self._accepted(field, parameter.value)
        except InvalidInputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.current = replace(self.current, **changes)
        return SetParametersResult(successful=True)

    def _accepted(self, field: Field[Any], given: Any) -> Any:
        name, rules = field.name, field.metadata
        value = _as_type(name, given, type(field.default))
        if rules["choices"]:
            value = value.strip().lower()
            check_choice(name, value, rules["choices"])
        if rules["within"]:
            low, high = rules["within"]
            if not low <= value <= high:
                raise InvalidInputError(f"{name} must be from {low:g} to {high:g}, not {value}")
        if self._configured() and not rules["live"] and value != getattr(self.current, name):
            raise InvalidInputError(f"{name} can change only while the node is unconfigured")
        return value


def _misspelled_sections(arguments: list[str]) -> Iterator[tuple[str, str]]:
    """ROS passes over a section for a node that does not exist."""
    nodes = [f"{name}_node" for name in NODE_SETTINGS]
    for option, file in pairwise(arguments):
        if option != "--params-file":
            continue
        with suppress(OSError, yaml.YAMLError):  # what ROS could read is good enough
            for name in _node_names(yaml.load(Path(file).read_bytes(), yaml.BaseLoader)):
                if name not in nodes and (close := get_close_matches(name.lower(), nodes, 1, 0.85)):
                    yield name, close[0]


def _node_names(section: Any) -> Iterator[str]:
    for key, below in section.items() if isinstance(section, dict) else ():
        if key != "ros__parameters":
            yield key.rpartition("/")[2]
            yield from _node_names(below)


def _as_type(name: str, value: Any, kind: Any) -> Any:
    """People type 1 for 1.0, 20.0 for 20, and a webcam's number without quotes."""
    whole = type(value) is int or (type(value) is float and value.is_integer())
    if type(value) is kind or (whole and kind is not bool):
        return kind(value)
    raise InvalidInputError(f"{name} must be of type {kind.__name__}, not {value!r}")


def _descriptor(field: Field[Any]) -> ParameterDescriptor:
    rules = field.metadata
    descriptor = ParameterDescriptor(description=rules["description"], dynamic_typing=True)
    if rules["choices"]:
        descriptor.additional_constraints = "one of " + ", ".join(map(repr, rules["choices"]))
    if rules["within"]:
        low, high = rules["within"]
        if isinstance(field.default, float):
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
        else:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    return descriptor
