import sys
from contextlib import contextmanager

import pytest
import rclpy

from recall_core import InvalidInputError
from recall_ros.base.parameter_files import idle_sections
from recall_ros.base.parameters import Parameters
from recall_ros.base.settings import LearnerSettings


def arguments(tmp_path, *texts):
    words = ["program", "--ros-args", "-r", "__ns:=/site/robot"]
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.yaml").write_bytes(text.encode())
        words += ["--params-file", str(tmp_path / f"{number}.yaml")]
    return words


def section(head, views):
    return f"{head}:\n  ros__parameters:\n    views: {views}\n"


@contextmanager
def learner_node(words):
    context = rclpy.Context()
    rclpy.init(args=words, context=context)
    node = rclpy.create_node("learner_node", context=context, start_parameter_services=False)
    try:
        yield node
    finally:
        node.destroy_node()
        context.shutdown()


def views_by_ros(words):
    with learner_node(words) as node:
        return node.declare_parameter("views", 0).value


@pytest.fixture
def values(monkeypatch):
    """What a learner that is started with those words says of those parameters."""

    def read(words, *names):
        monkeypatch.setattr(sys, "argv", words)
        with learner_node(words) as node:
            Parameters(node, LearnerSettings(), lambda: False)
            return [each.value for each in node.get_parameters(list(names))]

    return read


@pytest.mark.parametrize(
    "text",
    [
        section("learner_node", 7),
        section("'learner_node'", 7),
        "\ufeff# 杯子\r\n"
        + section("camera_node", 1)
        + section("learner_node", 7).replace("\n", "\r\n"),
        '{"learner_node": {"ros__parameters": {"views": 7}}}',
        section("learner_node", 7) + "learner_node:\n  ros__parameters: {min_views: 2}",
    ],
)
def test_a_plain_head_holds_in_any_namespace_and_in_its_files_turn(tmp_path, values, text):
    words = arguments(tmp_path, section("/**/learner_node", 20), text)
    assert values(words, "views") == [7]
    assert not list(idle_sections(words, "/site/robot/learner_node"))
    words = arguments(tmp_path, text, section("/site/robot/learner_node", 9))
    assert values(words, "views") == [9]
    assert values([*arguments(tmp_path, text), "-p", "views:=8"], "views") == [8]


def test_the_values_under_a_plain_head_get_their_parameters_types(tmp_path, values):
    typed = "capture_timeout: 1e2, robot_name: 2024-01-01, confirm_doubtful: Y, use_sim_time: true"
    words = arguments(tmp_path, f"learner_node:\n  ros__parameters: {{{typed}}}")
    names = "capture_timeout", "robot_name", "confirm_doubtful", "use_sim_time"
    assert values(words, *names) == [100.0, "2024-01-01", True, True]
    for wrong in ("many", "[1, 2]", 0):
        with pytest.raises(InvalidInputError, match="views must be"):
            values(arguments(tmp_path, section("learner_node", wrong)))


@pytest.mark.parametrize(
    "head",
    [
        *("/learner_node", "/recall/learner_node", "/*/learner_node", "robot/learner_node"),
        *("/site/*/learner_node", "/**/robot/learner_node", "site/robot/learner_node"),
    ],
)
def test_a_section_is_named_just_if_ros_passes_it_over(tmp_path, head):
    words = arguments(tmp_path, section(head, 7))
    warnings = list(idle_sections(words, "/site/robot/learner_node"))
    assert len(warnings) == (views_by_ros(words) != 7)


def test_a_file_for_a_whole_fleet_gets_no_warning(tmp_path, values):
    nested = "site:\n  robot:\n    learner_node:\n      ros__parameters: {views: 7}\n"
    words = arguments(tmp_path, section("/other/learner_node", 1) + nested)
    assert not list(idle_sections(words, "/site/robot/learner_node"))
    assert values(words, "views") == [7]
