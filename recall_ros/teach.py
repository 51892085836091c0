"""`ros2 run recall_ros teach`: teach a running robot from a folder of photos."""

import signal
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from recall_core import terminal
from recall_core.arrays import Progress, Rgb
from recall_core.errors import DoubtfulError, check_choice
from recall_core.media.images import find_categories, read_categories
from recall_core.networks.backbones.engine import Engine
from recall_core.networks.backbones.siglip2 import SIGLIP2_BASE
from recall_core.paths import user_path
from recall_core.perception.finders.objects.finder import ObjectFinder
from recall_core.recognizer import CROPS
from recall_core.teaching.lesson import Lesson
from recall_core.teaching.showing import shown_object
from recall_ros.client import RecallClient
from recall_ros.client.teaching import advised

app = terminal.new_app()


@app.command()
def teach(
    folder: Annotated[Path, Argument(help="Holds one folder of images per category.")],
    name: Annotated[str | None, Option(help="Teach all of FOLDER as this one category.")] = None,
    crop: Annotated[
        str, Option(help="none, or objects to cut out the object that the photos have in common.")
    ] = "none",
    confirm: Annotated[
        bool, Option("--confirm", help="Learn the photos even if the learner doubts them.")
    ] = False,
    namespace: Annotated[str, Option(help="The namespace of the four nodes.")] = "recall",
) -> None:
    """Teach a running robot one sequence of categories from photos."""
    check_choice("--crop", crop, CROPS)
    categories = find_categories(user_path(folder), name)
    with RecallClient(namespace) as robot, terminal.progress_bars() as bars:
        photos = read_categories(categories, bars.count)
        shown = photos if crop == "none" else cut_out_objects(photos, bars)
        try:
            learned = robot.teach_photos(shown, confirm=confirm)
        except DoubtfulError as error:
            raise advised(error, "add --confirm") from None
    for got in learned:
        print(Lesson(got.name, got.views_kept, got.most_like, got.similarity, got.confusable))


def cut_out_objects(
    photos: Mapping[str, Iterable[Rgb]], progress: Progress
) -> dict[str, list[Rgb]]:
    """Here, not on the robot. The backbone only compares the photos, so need not be the model's."""
    finder, engine = ObjectFinder(), Engine(SIGLIP2_BASE.name)
    return {
        name: [each.crop for each in shown_object(name, images, finder, engine, progress)]
        for name, images in photos.items()
    }


def main() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    terminal.run(app)
