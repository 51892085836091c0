"""The command line."""

import signal
from typing import Annotated

from typer import Exit, Option

from recall_core import terminal
from recall_ros.doctor.diagnosis import advice, obstacle, state
from recall_ros.doctor.observation import NODES, observe

app = terminal.new_app()


@app.command()
def doctor(
    namespace: Annotated[str, Option(help="The namespace of the four nodes.")] = "recall",
    seconds: Annotated[float, Option(min=1, max=600, help="How long to listen.")] = 5.0,
) -> None:
    """Listen to a running graph, and say why no labels come. Exits with 1 if none do."""
    seen = observe(namespace, seconds)
    for node in NODES:
        print(f"{node:16} {state(seen, node)}")
    print(f"{'labels':16} {len(seen.objects) / seen.seconds:.1f} Hz\n")
    cause = obstacle(seen)
    print(cause or advice(seen))
    raise Exit(1 if cause else 0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    terminal.run(app)
