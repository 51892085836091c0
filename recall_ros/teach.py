"""`ros2 run recall_ros teach`: teach a running robot from a folder of photos."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from recall_core import terminal
from recall_core.errors import RecallError, TooFewViewsError
from recall_core.names import clean_names
from recall_core.teaching.lesson import Lesson
from recall_core.vision.images import find_categories, read_images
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
    names = clean_names(categories)
    with RecallClient(namespace) as robot:
        robot.clear_views(*names)  # what a killed run left would count twice
        try:
            _stage(robot, categories)
            learned = robot.learn(*names)
        except BaseException:
            # Or the next call for one of these names would learn them in place of the camera.
            with suppress(RecallError):
                robot.clear_views(*names)
            raise
    for got in learned:
        print(Lesson(got.name, got.views_kept, got.most_like, got.similarity, got.confusable))


def _stage(robot: RecallClient, categories: dict[str, list[Path]]) -> None:
    total = sum(map(len, categories.values()))
    with terminal.progress_bars() as bars:
        for category, paths in categories.items():
            photos = (image for _, image in read_images(bars.count("photos", paths, total)))
            if not robot.add_views(category, photos):
                raise TooFewViewsError(f"no photo of {category!r} can be read")


def main() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    terminal.run(app)
