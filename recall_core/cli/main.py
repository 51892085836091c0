"""The entry point."""

from importlib.metadata import version
from typing import Annotated

from typer import Exit, Option

from recall_core import terminal
from recall_core.cli import bench, doctor, evaluate, manage, recognize, speed, stream, teach

app = terminal.new_app(
    "Teach objects from photos, label images, find objects, manage models, and run benchmarks."
)
app.command()(teach.teach)
app.command()(teach.not_this)
app.command()(recognize.classify)
app.command()(recognize.find)
app.command()(evaluate.evaluate)
app.command()(teach.calibrate)
app.command()(manage.threshold)
app.command("list")(manage.list_categories)
app.command()(manage.forget)
app.command()(manage.rename)
app.command()(manage.join)
app.command()(manage.lessons)
app.command()(manage.remove_lesson)
app.command()(manage.move_lesson)
app.command()(manage.undo)
app.command()(manage.merge)
app.command()(manage.restore)
app.command()(recognize.export)
app.command()(speed.speed)
app.command()(doctor.doctor)
app.command()(bench.bench)
app.command()(bench.download)
app.command()(stream.stream)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"recall {version('recall_core')}")
        raise Exit


@app.callback()
def _options(
    _: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    terminal.run(app)
