"""Serves the web page for whoever teaches the robot."""

import json
from contextlib import ExitStack, suppress
from pathlib import Path

from std_msgs.msg import String

from recall_core.console.server.access import Access
from recall_core.errors import UnsupportedError
from recall_core.extras import require
from recall_core.paths import user_path
from recall_ros.base.diagnostics import Report
from recall_ros.base.node import LATCHED, RecallNode
from recall_ros.base.process import run
from recall_ros.base.settings import ConsoleSettings
from recall_ros.console.calls import ConsoleClient
from recall_ros.console.link import LIBRARIES, TOPIC, WITHOUT_LIBRARIES
from recall_ros.console.watch import GraphWatch


class ConsoleNode(RecallNode[ConsoleSettings]):
    def __init__(self) -> None:
        super().__init__("console_node", ConsoleSettings())
        self._watch = GraphWatch(self)
        self._address = self.create_publisher(String, TOPIC, LATCHED)
        self._client = ConsoleClient(self.get_namespace())

    def load(self, undo: ExitStack) -> None:
        require(LIBRARIES, UnsupportedError, WITHOUT_LIBRARIES)

    def start(self, undo: ExitStack) -> None:
        from recall_core.console.server.app import Server, tls_context
        from recall_core.console.server.links import invitation

        settings = self.settings
        access = Access.of(
            settings.console_address,
            settings.console_url,
            settings.console_secret_file,
            settings.console_view_only,
        )
        address = settings.console_address, settings.console_port
        tls = tls_context(settings.console_certificate, settings.console_key)
        server = Server(self._client, self._watch, access, address, tls)
        undo.callback(server.close)
        secret_file = user_path(settings.console_secret_file).absolute()
        self._address.publish(String(data=json.dumps([server.addresses, str(secret_file)])))
        self.get_logger().info(
            f"the console is at {' and '.join(server.addresses)}; for its link, run "
            f"`ros2 run recall_ros console_link --namespace {self.get_namespace()}`"
        )
        # Past launch, which copies a node's output to its log file. A service has no terminal.
        with suppress(OSError), Path("/dev/tty").open("w", encoding="utf-8") as terminal:
            print(invitation(server.addresses, access.secret), file=terminal)

    def report(self) -> Report:
        return Report({"pages_open": self._watch.pages, "picture_watched": self._watch.picture})

    def destroy_node(self) -> None:
        self._client.close()
        super().destroy_node()


def main() -> None:
    run(ConsoleNode)
