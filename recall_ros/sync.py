"""`ros2 run recall_ros sync`: leave running robots, and a folder, with the same lessons."""

import signal
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace as changed
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from rclpy.exceptions import InvalidNamespaceException
from rclpy.validate_namespace import validate_namespace
from typer import Argument, Exit, Option

from recall_core import terminal
from recall_core.errors import InvalidInputError, RecallError, StoreError
from recall_core.model.formats.model_file import decode
from recall_core.model.merging.merge import check_mergeable, merged
from recall_core.model.merging.report import MergeReport, compared
from recall_core.model.merging.sharing import encode_for_sharing, updates_for_each
from recall_core.model.model import Model
from recall_core.model.store import MODEL_FILE, ModelStore, read_model
from recall_core.names import clean_name
from recall_core.paths import user_path
from recall_ros import srv
from recall_ros.base.workers import pause, wait_until
from recall_ros.client.background_node import BackgroundNode
from recall_ros.client.link import Link
from recall_ros.client.sharing import fetch_model, retry_while_busy, send_model
from recall_ros.convert.lessons import report_of

SHARING = (srv.GetModel, srv.TakeModel)
DISCOVERY_SECONDS = 10.0  # for all robots together
BUSY_SECONDS = 60.0

app = terminal.new_app()


@app.command()
def sync(
    namespaces: Annotated[list[str], Argument(help="Of each robot's nodes.")],
    folder: Annotated[
        Path | None,
        Option(
            help="A model's folder that takes part; created if absent. "
            "With --replace or --restore it is only read, and may be a model's file."
        ),
    ] = None,
    replace: Annotated[
        bool, Option("--replace", help="Replace each robot's model by the folder's.")
    ] = False,
    restore: Annotated[
        bool, Option("--restore", help="Bring back what the folder has and a robot has forgotten.")
    ] = False,
    names: Annotated[
        list[str] | None, Option("--name", help="With --restore, only this category. Repeatable.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Report, and change nothing.")] = False,
) -> None:
    """Leave running robots, and a folder, with the same lessons. It is safe to repeat."""
    robots = list(dict.fromkeys(map(_absolute, namespaces)))
    if (restore and replace) or (names and not restore):
        raise InvalidInputError("give --restore without --replace, and --name only with it")
    if folder is None and (replace or restore):
        raise InvalidInputError(f"{'--replace' if replace else '--restore'} needs --folder")
    if folder is None and len(robots) < 2:
        raise InvalidInputError("give two namespaces, or one and --folder")
    folder = folder and user_path(folder, StoreError)
    given = read_model(folder) if folder and (replace or restore) else None
    store = ModelStore(folder) if folder and not given and (folder / MODEL_FILE).exists() else None
    with closing(BackgroundNode("sync", "/")) as background:
        links = {name: Link(background.node, f"{name.rstrip('/')}/", SHARING) for name in robots}
        background.start()
        fleet = Fleet(links, dry_run)
        if given:
            fleet.give(
                given, replace=replace, restore=restore, names=[*map(clean_name, names or [])]
            )
        else:
            fleet.merge(folder, store)
    if dry_run:
        print("This was a dry run: nothing has changed.")
    if len(fleet.links) < len(robots):
        raise Exit(1)


class Fleet:
    """A robot that fails is named and leaves `links`, and the others go on."""

    def __init__(self, links: Mapping[str, Link], dry_run: bool) -> None:
        self.links, self._dry_run = dict(links), dry_run

        def all_found(seconds: float) -> bool:
            pause(seconds)
            return all(link.offers(*SHARING) for link in links.values())

        wait_until(all_found, DISCOVERY_SECONDS)
        for name in [name for name, link in links.items() if not link.offers(*SHARING)]:
            self._leave_out(name, "no learner is running there")

    def merge(self, folder: Path | None, store: ModelStore | None) -> None:
        models = dict(self._models())
        if not models:
            return
        everyone = [*models.items(), *([(str(folder), store.model)] if store else [])]
        _check(everyone)
        news = updates_for_each([model for _, model in everyone])
        if folder:  # first, so that no robot has changed if it cannot be written
            store = store or ModelStore(folder, _blank(everyone[0][1]))
            _print(str(folder), store.take(list(models.values()), dry_run=self._dry_run))
        for (name, own), others in zip(models.items(), news, strict=False):
            if others:
                self._send(name, encode_for_sharing(others))
            else:
                _print(name, compared(own, own))

    def give(self, model: Model, **how: Any) -> None:
        for name, own in self._models():
            with _refusing(f"{name} cannot take the folder's model"):
                own.backbone.require(model.backbone)
        content = encode_for_sharing(model)
        for name in list(self.links):
            self._send(name, content, **how)

    def _models(self) -> Iterator[tuple[str, Model]]:
        for name, link in list(self.links.items()):
            try:
                content = retry_while_busy(partial(fetch_model, link), BUSY_SECONDS)
                yield name, decode(content, "its model")[0]
            except RecallError as error:
                self._leave_out(name, str(error))

    def _send(self, name: str, content: bytes, **how: Any) -> None:
        try:
            reply = send_model(
                self.links[name], content, BUSY_SECONDS, dry_run=self._dry_run, **how
            )
            _print(name, report_of(reply.report))
        except RecallError as error:
            self._leave_out(name, str(error))

    def _leave_out(self, name: str, why: str) -> None:
        terminal.messages.print(f"error: {name} is not synced: {why}")
        del self.links[name]


def _absolute(namespace: str) -> str:
    try:
        validate_namespace(absolute := "/" + namespace.strip("/"))
    except (InvalidNamespaceException, TypeError):  # the latter for what is not UTF-8
        raise InvalidInputError(
            f"{namespace!r} is no ROS namespace; for a folder, use --folder"
        ) from None
    return absolute


def _check(models: list[tuple[str, Model]]) -> None:
    first_name, first = models[0]
    for name, model in models:
        with _refusing(f"{name} cannot be synced"):
            model.lessons_kept()
        with _refusing(f"{name} cannot merge into {first_name}"):
            check_mergeable(first, model)
    with _refusing("these models cannot become one"):
        encode_for_sharing(merged(first, [model for _, model in models])[0])  # within the limits


@contextmanager
def _refusing(what: str) -> Iterator[None]:
    try:
        yield
    except RecallError as error:
        raise type(error)(f"nothing was changed, as {what}: {error}") from error


def _blank(like: Model) -> Model:
    """With its learner's tuning, which an older model may not share with a new one."""
    empty = Model.empty(like.method, like.backbone)
    return changed(empty, learner=like.learner).following(empty.lessons_kept()[0])


def _print(name: str, report: MergeReport) -> None:
    report = changed(report, restorable=())  # after a sync, nobody has what another forgot
    print(f"{name}:\n{textwrap.indent(str(report), '  ')}", flush=True)


def main() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    terminal.run(app)
