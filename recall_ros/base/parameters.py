"""Declare a settings class as ROS parameters, and keep it up to date."""

import sys
from collections.abc import Callable
from dataclasses import Field, fields, replace
from typing import Any, Generic, TypeVar

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.parameter import Parameter

from recall_core.errors import InvalidInputError, check_choice
from recall_core.urls import is_url, without_password
from recall_ros.base.parameter_files import idle_sections, plain_values
from recall_ros.base.settings import ALL_SETTINGS, NodeSettings
from recall_ros.launching.arguments import parsed

Settings = TypeVar("Settings", bound=NodeSettings)
LEFT_OUT = "/..."


class Parameters(Generic[Settings]):
    def __init__(self, node: Any, defaults: Settings, configured: Callable[[], bool]) -> None:
        self.current = defaults
        self._configured = configured
        self._fields = {field.name: field for field in fields(defaults)}
        node.add_on_set_parameters_callback(self._on_set)
        plain = plain_values(sys.argv, node.get_fully_qualified_name())
        given = {name: each.value for name, each in node._parameter_overrides.items()} | plain
        for name, field in self._fields.items():
            # Checked first, as rclpy's own refusal is hard to read.
            value = self._accepted(field, given.get(name, field.default))
            self.current = replace(self.current, **{name: value})
            node.declare_parameter(
                name, _readable(name, value), _descriptor(field), ignore_override=True
            )
        if (name := "use_sim_time") in plain:  # which rclpy has declared
            node.set_parameters([Parameter(name, value=_as_type(name, plain[name], bool))])
        # A file's `/**` section reaches every node, so the other nodes' names are no mistake.
        ours = {field.name for kind in ALL_SETTINGS.values() for field in fields(kind)}
        for name in given:
            if name not in ours and not node.has_parameter(name):
                node.get_logger().warning(f"there is no parameter {name!r}; it has no effect")
        for warning in idle_sections(sys.argv, node.get_fully_qualified_name()):
            node.get_logger().warning(warning)

    def describe(self) -> str:
        """For the log: the values in use, where they are not the defaults."""
        changed = (
            f"{name}={_readable(name, value)!r}"
            for name, field in self._fields.items()
            if (value := getattr(self.current, name)) != field.default
        )
        return f"parameters: {', '.join(changed) or 'the defaults'}"

    def _on_set(self, parameters: list[Any]) -> SetParametersResult:
        changes = {}
        try:
            for parameter in parameters:
                if field := self._fields.get(parameter.name):
                    changes[field.name] = self._accepted(field, parameter.value)
        except InvalidInputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.current = replace(self.current, **changes)
        # rclpy goes on to store and to publish this very list.
        for index, parameter in enumerate(parameters):
            if parameter.name == "source" and "source" in changes:
                parameters[index] = Parameter(
                    "source", value=_readable("source", changes["source"])
                )
        return SetParametersResult(successful=True)

    def _accepted(self, field: Field[Any], given: Any) -> Any:
        name, rules = field.name, field.metadata
        value = _as_type(name, given, type(field.default))
        if name == "source" and value == _readable(name, now := getattr(self.current, name)):
            return now  # as `ros2 param load` sets it
        if name == "source" and value.endswith(LEFT_OUT):
            raise InvalidInputError("source is cut short, as in a dump; give the whole URL")
        if name.endswith("_topic") and is_url(value):  # ROS's refusal would quote it
            raise InvalidInputError(f"{name} must be a topic; a camera's URL goes in source")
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


def _readable(name: str, value: Any) -> Any:
    """As everyone on the ROS domain may see it."""
    if name != "source" or (harmless := without_password(value)) == value:
        return value
    return harmless + LEFT_OUT


def _as_type(name: str, value: Any, kind: Any) -> Any:
    """People type 1 for 1.0, 20.0 for 20, and a webcam's number without quotes."""
    if isinstance(value, str):
        try:
            return parsed(name, value, kind)
        except ValueError as error:
            raise InvalidInputError(str(error)) from None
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
