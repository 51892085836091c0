from contextlib import ExitStack

import pytest
from console_robot import SECRET, LocalRobot

from recall_core.console.server.access import Access
from recall_core.console.server.app import Server


@pytest.fixture
def robot(tmp_path):
    return LocalRobot(tmp_path / "model")


@pytest.fixture
def serve(robot, caplog):
    """Gives the page's address, without the secret."""
    with ExitStack() as stack:

        def start(tls=None, **access):
            server = Server(robot, robot, Access(SECRET, **access), ("127.0.0.1", 0), tls)
            stack.callback(server.close)
            return server.addresses[0]

        yield start
    assert [each.message for each in caplog.get_records("call") if each.exc_info] == []
