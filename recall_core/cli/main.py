"""The entry point."""

from recall_core import terminal
from recall_core.cli import bench, manage, recognize, speed, stream, teach, trust

app = terminal.new_app(
    "Teach objects from photos, label images, find objects, manage models, and run benchmarks."
)
app.command()(teach.teach)
app.command()(recognize.classify)
app.command()(recognize.find)
app.command()(trust.evaluate)
app.command()(trust.calibrate)
app.command("list")(manage.list_categories)
app.command()(manage.forget)
app.command()(manage.rename)
app.command()(manage.undo)
app.command()(manage.merge)
app.command()(recognize.export)
app.command()(speed.speed)
app.command()(bench.bench)
app.command()(bench.download)
app.command()(stream.stream)


def main() -> None:
    terminal.run(app)
