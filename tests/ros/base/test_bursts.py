"""However many come at once, each goal and each call gets its answer."""

from functools import partial

import pytest
from probe import until
from rclpy.action import ActionClient
from std_srvs.srv import SetBool

from recall_ros import srv
from recall_ros.action import Find, Teach
from recall_ros.base.calls import client_of, wait_for
from recall_ros.base.node import GOALS, WAITING_CALLS
from recall_ros.msg import ErrorCode

BURST = WAITING_CALLS + 50
REFUSALS = {ErrorCode.BUSY, ErrorCode.NOT_READY, ErrorCode.INVALID_NAME, ErrorCode.UNKNOWN_CATEGORY}


@pytest.fixture
def robot(running, exported):
    with running(["camera", "learner", "classifier"], backbone=exported) as robot:
        yield robot


def replies(robot, sends):
    """All are sent by the thread that spins, which meanwhile takes no reply."""
    sent = robot.probe.node.executor.create_task(lambda: [send() for send in sends])
    return [wait_for(future, 60, "the node") for future in wait_for(sent, 60, "the probe")]


def test_a_burst_of_goals_or_calls_loses_none(robot):
    node = robot.probe.node
    for kind, name, goal in [
        (Find, "find", Find.Goal(name="mug")),
        (Teach, "teach", Teach.Goal(names=[""])),
    ]:
        client = ActionClient(node, kind, name, **GOALS)
        until(client.server_is_ready, name)
        goals = replies(robot, [partial(client.send_goal_async, goal)] * BURST)
        ended = replies(robot, [each.get_result_async for each in goals])
        assert {each.result.error_code for each in ended} <= REFUSALS
    for kind, name in [(srv.ListLessons, "list_lessons"), (SetBool, "enable")]:
        client = client_of(node, kind, name)
        until(client.service_is_ready, name)
        answers = replies(robot, [partial(client.call_async, kind.Request())] * BURST)
        assert all(each.success or each.error_code == ErrorCode.BUSY for each in answers)
