"""`ros2 run recall_ros calibrate`: fit a running robot's `known` to a folder of photos."""

import signal
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from recall_core import terminal
from recall_core.media.images import find_categories, read_categories
from recall_core.model.calibration import FALSE_ALARMS
from recall_ros.client import RecallClient

app = terminal.new_app()


@app.command()
@terminal.telling_of_left_out()
def calibrate(
    folder: Annotated[Path, Argument(help="Holds one folder per taught or untaught thing.")],
    false_alarms: Annotated[
        float, Option(help="The share of untaught photos that may pass as known.")
    ] = FALSE_ALARMS,
    namespace: Annotated[str, Option(help="The namespace of the four nodes.")] = "recall",
) -> None:
    """Fit a running robot's `known` to its site, from photos that it was not taught from."""
    categories = find_categories(folder)
    with RecallClient(namespace) as robot, terminal.progress_bars() as bars:
        report = robot.calibrate(read_categories(categories, bars.count), false_alarms=false_alarms)
    print(report)


def main() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    terminal.run(app)
