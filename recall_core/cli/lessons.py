"""The commands that list lessons and put them right, without the backbone."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument

from recall_core.cli.options import JsonOption, ModelOption
from recall_core.cli.output import print_rows
from recall_core.model import corrections
from recall_core.model.corrections import LessonRecord
from recall_core.model.store import ModelStore


def lessons(
    model: ModelOption,
    name: Annotated[str, Argument(help="Only this category's.", show_default=False)] = "",
    as_json: JsonOption = False,
) -> None:
    """List each teach: its id, category, time, robot and number of views."""
    records = corrections.lessons_of(ModelStore(model).model, name)
    print_rows([_row(record) for record in records], as_json)


def remove_lesson(
    ids: Annotated[list[str], Argument(help="From `recall lessons`.")], model: ModelOption
) -> None:
    """Take lessons out, however old they are."""
    store = ModelStore(model)
    before = store.model
    after = store.change(lambda known: corrections.without_lessons(known, ids))
    print(corrections.what_was_removed(before, after))


def move_lesson(
    lesson_id: Annotated[str, Argument(metavar="ID", help="From `recall lessons`.")],
    name: Annotated[str, Argument(help="Its right category, which may be new.")],
    model: ModelOption,
) -> None:
    """Give a lesson to another category."""
    ModelStore(model).change(lambda known: corrections.with_lesson_moved(known, lesson_id, name))
    print(f"moved the lesson to {name!r}")


def join(name: str, into: str, model: ModelOption) -> None:
    """Make two categories one, under the name INTO."""
    ModelStore(model).change(lambda known: corrections.joined(known, name, into))
    print(f"joined {name!r} into {into!r}")


def _row(record: LessonRecord) -> dict[str, object]:
    return asdict(record) | {"time": record.time and record.time.astimezone().isoformat()}
