"""Serves the web page for whoever teaches the robot."""

from contextlib import ExitStack

from recall_core.console.server.access import Access
from recall_core.errors import UnsupportedError
from recall_core.extras import require
from recall_ros.base.diagnostics import Report
from recall_ros.base.node import RecallNode
from recall_ros.base.process import run
from recall_ros.base.settings import ConsoleSettings
from recall_ros.console.calls import ConsoleClient
from recall_ros.console.watch import GraphWatch

LIBRARIES = ["aiohttp", "psutil", "segno"]


class ConsoleNode(RecallNode[ConsoleSettings]):
    def __init__(self) -> None:
        super().__init__("console_node", ConsoleSettings())
        self._watch = GraphWatch(self)
        self._client = ConsoleClient(self.get_namespace())

    def load(self, undo: ExitStack) -> None:
        require(LIBRARIES, UnsupportedError, "install recall_core with the extra `console`")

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
        self.get_logger().info(invitation(server.links))

    def report(self) -> Report:
        return Report({"pages_open": self._watch.pages, "picture_watched": self._watch.picture})

    def destroy_node(self) -> None:
        self._client.close()
        super().destroy_node()


def main() -> None:
    run(ConsoleNode)
