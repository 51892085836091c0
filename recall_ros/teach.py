"""`ros2 run recall_ros teach`: teach a running robot from a folder of photos."""

import signal
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from recall_core import terminal
from recall_core.teaching.lesson import Lesson
from recall_core.vision.images import find_categories, read_categories
from recall_ros.client import RecallClient

app = terminal.new_app()


@app.command()
def teach(
    folder: Annotated[Path, Argument(help="Holds one folder of images per category.")],
    name: Annotated[str | None, Option(help="Teach all of FOLDER as this one category.")] = None,
    namespace: Annotated[str, Option(help="The namespace of the four nodes.")] = "recall",
) -> None:
    """Teach a running robot one sequence of categories from photos."""
    categories = find_categories(folder, name)
    with RecallClient(namespace) as robot, terminal.progress_bars() as bars:
        learned = robot.teach_photos(read_categories(categories, bars.count))
    for got in learned:
        print(Lesson(got.name, got.views_kept, got.most_like, got.similarity, got.confusable))


def main() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    terminal.run(app)
