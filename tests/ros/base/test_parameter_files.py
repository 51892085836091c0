import pytest
import rclpy

from recall_ros.base.parameter_files import idle_sections, in_any_namespace


def arguments(tmp_path, *texts):
    words = ["program", "--ros-args", "-r", "__ns:=/site/robot"]
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.yaml").write_bytes(text.encode())
        words += ["--params-file", str(tmp_path / f"{number}.yaml")]
    return words


def section(head, views):
    return f"{head}:\n  ros__parameters:\n    views: {views}\n"


def views_by_ros(words):
    context = rclpy.Context()
    rclpy.init(args=words, context=context)
    node = rclpy.create_node("learner_node", context=context, start_parameter_services=False)
    try:
        return node.declare_parameter("views", 0).value
    finally:
        node.destroy_node()
        context.shutdown()


@pytest.mark.parametrize(
    "text",
    [
        section("learner_node", 7),
        section("'learner_node'", 7),
        "\ufeff# 杯子\r\n"
        + section("camera_node", 1)
        + section("learner_node", 7).replace("\n", "\r\n"),
        '{"learner_node": {"ros__parameters": {"views": 7}}}',
    ],
)
def test_a_plain_head_holds_in_any_namespace_and_in_its_files_turn(tmp_path, text):
    words = arguments(tmp_path, section("/**/learner_node", 20), text)
    assert views_by_ros(in_any_namespace(words)) == 7
    assert not list(idle_sections(words, "/site/robot/learner_node"))
    words = arguments(tmp_path, text, section("/site/robot/learner_node", 9))
    assert views_by_ros(in_any_namespace(words)) == 9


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


def test_a_file_for_a_whole_fleet_gets_no_warning(tmp_path):
    nested = "site:\n  robot:\n    learner_node:\n      ros__parameters: {views: 7}\n"
    words = arguments(tmp_path, section("/other/learner_node", 1) + nested)
    assert not list(idle_sections(words, "/site/robot/learner_node"))
    assert views_by_ros(in_any_namespace(words)) == 7
