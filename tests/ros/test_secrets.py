"""The console's secret and a camera's password stay off the ROS graph and out of its logs."""

import re
import subprocess
from contextlib import closing

from console_robot import ask
from graph import executable
from mjpeg_camera import MjpegCamera, shows_password
from probe import Probe, until
from rcl_interfaces.msg import Log, ParameterEvent
from rcl_interfaces.srv import GetParameters
from rclpy.qos import DurabilityPolicy, QoSProfile
from terminals import LINK, in_terminal, text_in

from recall_ros.msg import Scene

PAST_TOO = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def test_the_link_goes_to_the_terminal_alone_and_a_command_prints_it_again(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path))
    node = f"{executable('console_node')} --ros-args -r __ns:=/linked -p console_port:=0"
    command = ["sh", "-c", f"exec {node} >{tmp_path}/output.log 2>&1"]
    with closing(Probe("linked")) as probe, in_terminal(command) as shown:
        rosout = probe.record(Log, "/rosout", PAST_TOO)
        url, secret = until(lambda: re.search(LINK, shown()), "the link").groups()
        assert ask(f"{url}api/hello", Authorization="").status == 401
        assert ask(f"{url}api/hello", Authorization=f"Bearer {secret}").status == 200
        again = [executable("console_link"), "--namespace", "/linked"]
        assert f"{url}#{secret}" in subprocess.check_output(again, text=True).split()
        until(lambda: url in str(rosout), "the address on /rosout")
    assert url in text_in(tmp_path)
    assert secret not in text_in(tmp_path) + str(rosout)


def test_a_cameras_password_is_in_no_parameter_however_it_is_set(running):
    def source():
        reply = robot.probe.call(GetParameters, "camera_node/get_parameters", names=["source"])
        return reply.values[0].string_value

    with (
        MjpegCamera().switch_on() as camera,
        running([], source=camera.url(password="Xq"), autostart=False) as robot,
    ):
        events = robot.probe.record(ParameterEvent, "/parameter_events", QoSProfile(depth=100))
        robot.graph.start(["camera"])
        assert source() == f"http://127.0.0.1:{camera.server_port}/..."
        assert "goes in source" in robot.set("camera", image_topic=camera.url()).reason
        assert "whole URL" in robot.set("camera", source="http://127.0.0.1/...").reason
        assert robot.set("camera", source=camera.url()).successful
        readable = "(hidden URL)/..."  # the password has a slash
        assert source() == readable

        def is_announced():  # setting what was read, as `ros2 param load` does, changes nothing
            assert robot.set("camera", source=readable).successful
            return readable in str([event.changed_parameters for event in events.copy()])

        until(is_announced, "the event")
        scenes = robot.probe.record(Scene, "tracks")
        robot.move("camera", "configure", "activate")
        until(lambda: scenes, "a frame")
    assert not shows_password(str(events) + robot.graph.log())
