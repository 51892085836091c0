"""`ros2 run recall_ros console_link`: print a running console's link again."""

import json
import queue
import signal
from contextlib import closing
from pathlib import Path
from typing import Annotated

from std_msgs.msg import String
from typer import Option

from recall_core import terminal
from recall_core.console.server.access import read_secret
from recall_core.errors import TimedOutError, UnsupportedError
from recall_core.extras import require
from recall_ros.base.node import LATCHED
from recall_ros.client.background_node import BackgroundNode

TOPIC = "console_address"  # from the node: the page's addresses and the secret's path, as JSON
LIBRARIES = ["aiohttp", "psutil", "segno"]
WITHOUT_LIBRARIES = "install recall_core with the extra `console`"
SECONDS = 10

app = terminal.new_app()


@app.command()
def console_link(
    namespace: Annotated[str, Option(help="The namespace of the nodes.")] = "recall",
) -> None:
    """Print the console's link. Run it on the console's computer, as the user who launched it."""
    require(LIBRARIES, UnsupportedError, WITHOUT_LIBRARIES)
    from recall_core.console.server.links import invitation

    told = queue.SimpleQueue[String]()
    with closing(BackgroundNode("console_link", namespace)) as listener:
        listener.node.create_subscription(String, TOPIC, told.put, LATCHED)
        listener.start()
        try:
            addresses, secret_file = json.loads(told.get(timeout=SECONDS).data)
        except queue.Empty:
            raise TimedOutError(
                f"no console runs in the namespace {namespace}; launch with console:=true"
            ) from None
    print(invitation(addresses, read_secret(Path(secret_file))))


def main() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    terminal.run(app)
