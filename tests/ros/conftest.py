import uuid
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest
from console_robot import SECRET
from diagnostic_msgs.msg import DiagnosticArray
from graph import Graph
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from probe import Probe, until
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from recall_ros.base.node import LATCHED
from recall_ros.base.settings import NODE_SETTINGS
from recall_ros.client import RecallClient
from recall_ros.msg import ModelInfo


class Robot:
    """The installed nodes as processes, with a probe and a client beside them."""

    def __init__(self, stack, folder, nodes, parameters):
        self.namespace = f"test_{uuid.uuid4().hex[:8]}"
        self.graph = Graph(self.namespace, folder, **parameters)
        (folder / "secret").touch(0o600)
        (folder / "secret").write_text(SECRET)
        stack.callback(self._stop)
        self.graph.start(nodes)
        self.probe = Probe(self.namespace)
        stack.callback(self.probe.close)
        self.client = stack.enter_context(RecallClient(self.namespace))
        self.infos = self.probe.record(ModelInfo, "model_info", LATCHED)
        self._diagnostics = self.probe.record(DiagnosticArray, "/diagnostics", kept=40)

    def set(self, node, **values):
        given = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        reply = self.probe.call(SetParameters, f"{node}_node/set_parameters", parameters=given)
        return reply.results[-1]

    def move(self, node, *transitions):
        for label in transitions:
            request = {"transition": Transition(label=label)}
            assert self.probe.call(ChangeState, f"{node}_node/change_state", **request).success

    def status(self, node, saying=""):
        """The node's next diagnostics that say so."""

        def find():
            for array in self._diagnostics.copy():
                [status] = array.status
                if status.name == f"/{self.namespace}/{node}_node" and saying in status.message:
                    values = {pair.key: pair.value for pair in status.values}
                    return SimpleNamespace(level=status.level, **values)
            return None

        self._diagnostics.clear()
        return until(find, f"{node} to say {saying!r}", 20)

    def knows(self, photos, *names):
        for name in names:
            self.client.add_views(name, photos[name].taught[:8])
        self.client.learn(*names)
        until(lambda: self.client.classify([photos[name].asked[0]])[0].name == name, "the model")

    def _stop(self):
        statuses = self.graph.stop()
        print(log := self.graph.log())
        assert "Traceback" not in log
        assert SECRET not in log
        assert not any(statuses)


@pytest.fixture(scope="session")
def running(tmp_path_factory):
    """The preset is the one that costs least, unless a test asks for "find"."""

    @contextmanager
    def run(nodes=NODE_SETTINGS, **parameters):
        parameters.setdefault("preset", "resnet50")
        with ExitStack() as stack:
            robot = Robot(stack, tmp_path_factory.mktemp("robot"), nodes, parameters)
            if "feature" in nodes and parameters.get("autostart", True):
                until(robot.graph.ready, "the nodes")
            yield robot

    return run
