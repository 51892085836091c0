import math
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from action_msgs.msg import GoalStatus
from ament_index_python.packages import get_package_share_path
from geometry_msgs.msg import Twist
from made_up import table_with
from probe import until
from rclpy.time import Time
from ros_images import camera_info, millimetres

from recall_core.errors import NotFoundError, TimedOutError, TransformError, UnknownCategoryError
from recall_ros.base.settings import NODE_SETTINGS
from recall_ros.classifier.find_action import MAX_GOALS
from recall_ros.convert.errors import NotReadyError
from recall_ros.convert.messages import box_of
from recall_ros.convert.places import vector_of
from recall_ros.msg import ErrorCode, Region

WALL, MUG = ("wall", 2, (0, 0, 3)), ("mug", 3, (0.1, 0.2, 0.9))


@pytest.fixture(scope="module")
def shared_stage(staged):
    with staged(NODE_SETTINGS, crop_mode="tabletop", transform_timeout=0.3) as stage:
        yield stage


@pytest.fixture
def stage(shared_stage):
    return shared_stage.reset(known_threshold=0.5)


def test_it_tells_how_it_goes_and_ends_with_the_box_the_pose_and_the_size(stage):
    goal = stage.waiting("mug", target_frame="/camera")
    stage.show(WALL, ("book", 4, None), ("wall", 3, None))
    told = until(lambda: goal.feedback[-1].frames and goal.feedback[-1], "a frame")
    assert told.stage == "looking"
    assert 0 < told.seconds_left < 60
    labels = stage.show(WALL, MUG, size=(0.1, 0.2, 0.05))
    reply = stage.outcome(goal)
    found, label = reply.result, labels.labels[1]
    assert (reply.status, found.success) == (GoalStatus.STATUS_SUCCEEDED, True)
    assert (found.box, found.score, found.track_id) == (label.region.roi, label.score, 3)
    assert found.header == found.pose.header == labels.header
    assert (found.has_pose, vector_of(found.pose.pose.position)) == (True, MUG[2])
    assert (found.has_size, vector_of(found.size)) == (True, (0.1, 0.2, 0.05))


def test_the_client_finds_an_object_on_a_table_through_all_four_nodes(stage):
    frame, [_, box] = table_with((stage.picture("book"), 10, 1.0), (stage.picture("mug"), 130, 0.7))
    how = {"depth": millimetres(frame.depth), "camera_info": camera_info(frame.camera)}
    stage.robot.set("classifier", known_threshold=0.0)  # the crops have some table in them
    with stage.probe.streaming([frame.image], **how):
        placed = [True, True]
        until(lambda: [x.region.has_position for x in stage.client.classify()] == placed, "depth")
        found = stage.client.find("mug")
    assert box_of(Region(roi=found.box)).overlap(box) > 0.7
    assert found.pose.pose.position.z == pytest.approx(0.7, abs=0.01)


def test_without_depth_it_finds_but_gives_no_pose_and_names_are_cleaned(stage):
    goal = stage.waiting(" cafe\u0301 ", target_frame="map")
    stage.show(("café", 2, None))
    found = stage.outcome(goal).result
    assert (found.success, found.has_pose, found.has_size) == (True, False, False)
    assert "no position" in found.message


def test_only_known_labels_of_frames_taken_after_the_goal_count(stage):
    before = stage.show(MUG).header.stamp
    goal = stage.waiting("mug")
    stage.show(MUG, stamp=before)  # was still under way
    stage.robot.set("classifier", known_threshold=1.0)
    [doubted] = stage.show(MUG).labels
    assert (doubted.name, doubted.known) == ("mug", False)
    until(lambda: goal.feedback[-1].best_score == doubted.score, "the best score")
    stage.robot.set("classifier", known_threshold=0.5)
    from_a_bag = stage.show(MUG, stamp=Time(seconds=123).to_msg())
    assert stage.outcome(goal).result.header == from_a_bag.header


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"name": "unicorn"}, ErrorCode.UNKNOWN_CATEGORY),
        ({"name": " "}, ErrorCode.INVALID_NAME),
        ({"name": "mug", "timeout": -1.0}, ErrorCode.INVALID_REQUEST),
        ({"name": "mug", "timeout": math.nan}, ErrorCode.INVALID_REQUEST),
        ({"name": "mug", "target_frame": "a\nb"}, ErrorCode.INVALID_REQUEST),
    ],
)
def test_a_bad_goal_fails_without_waiting(shared_stage, fields, code):
    reply = shared_stage.outcome(shared_stage.goal(**{"timeout": 3600.0, **fields}))
    assert (reply.status, reply.result.error_code) == (GoalStatus.STATUS_ABORTED, code)


def test_the_client_tells_a_dead_camera_from_an_absent_object_and_a_missing_transform(stage):
    with pytest.raises(TimedOutError, match="no camera frame"):
        stage.client.find("mug", timeout=0.1)
    with pytest.raises(UnknownCategoryError, match="'Mug'"):
        stage.client.find("Mug")
    with ThreadPoolExecutor() as pool:
        told = []
        absent = pool.submit(stage.client.find, "book", timeout=1.5, feedback=told.append)
        lost = pool.submit(stage.client.find, "mug", target_frame="mars")
        until(lambda: stage.show(MUG) and absent.done() and lost.done(), "both goals")
    assert isinstance(absent.exception(), NotFoundError)
    assert told[-1].frames > 0
    with pytest.raises(TransformError, match="was seen, but there is no transform from 'camera'"):
        lost.result()


def test_many_goals_wait_beside_other_calls_and_one_more_is_refused(stage):
    mugs = [stage.goal("mug") for _ in range(MAX_GOALS - 1)]
    book = stage.goal("book")
    assert stage.outcome(stage.goal("mug")).result.error_code == ErrorCode.BUSY
    assert stage.client.classify([stage.picture("book")])[0].name == "book"
    stage.show(MUG)
    assert all(stage.outcome(goal).result.success for goal in mugs)
    assert stage.robot.status("classifier").find_goals == "1"
    reply = stage.cancel(book)
    assert reply.status == GoalStatus.STATUS_CANCELED
    assert reply.result.error_code == ErrorCode.CANCELED


def test_forgetting_ends_that_names_goals_and_deactivation_all(stage):
    mug, book = stage.waiting("mug"), stage.waiting("book")
    stage.client.forget("mug")
    assert stage.outcome(mug).result.error_code == ErrorCode.UNKNOWN_CATEGORY
    stage.robot.move("classifier", "deactivate")
    for goal in (book, stage.goal("book")):
        assert stage.outcome(goal).result.error_code == ErrorCode.NOT_READY
    stage.robot.move("classifier", "activate")


@contextmanager
def turning(stage):
    """The example's process, and the commands that it has sent to the wheels."""
    pytest.importorskip("py_trees", reason="the example needs py_trees")
    example = get_package_share_path("recall_ros") / "examples" / "turn_until_found.py"
    command = [sys.executable, example, "mug", "--action", "find", "--ros-args"]
    command += ["-r", f"__ns:=/{stage.robot.namespace}", "--disable-external-lib-logs"]
    commands = stage.probe.record(Twist, "cmd_vel")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            until(lambda: stage.show(WALL) and len(commands) >= 5, "the robot to turn")
            assert all(each.angular.z > 0 for each in commands.copy())
            yield process
            until(lambda: commands[-1] == Twist(), "the robot to stop")
        finally:
            process.kill()


def test_the_behaviour_tree_turns_until_the_mug_comes_into_view(stage):
    with turning(stage) as process:
        stage.show(WALL, MUG)
        assert process.communicate(timeout=60)[0] == "found 'mug'\nat 0.10, 0.20, 0.90 in camera\n"
        assert process.returncode == 0


def test_an_interrupted_behaviour_tree_stops_the_robot_and_cancels_its_goal(stage):
    with turning(stage) as process:
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 1
    assert stage.robot.status("classifier").find_goals == "0"


def test_the_client_notices_that_the_classifier_has_ended(stage):
    """The last, as it ends the shared graph's classifier."""
    with ThreadPoolExecutor() as pool:
        told = []
        waiting = pool.submit(stage.client.find, "mug", timeout=600, feedback=told.append)
        until(lambda: told, "feedback")
        assert stage.robot.graph.stop(["classifier"]) == [0]
        assert isinstance(waiting.exception(60), NotReadyError)
