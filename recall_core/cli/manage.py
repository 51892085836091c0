"""The commands that look at a model or change it, without the backbone."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from recall_core.cli.options import JsonOption, ModelOption
from recall_core.cli.output import print_rows
from recall_core.errors import InvalidInputError
from recall_core.model.model import Model
from recall_core.model.store import ModelStore


def list_categories(model: ModelOption, as_json: JsonOption = False) -> None:
    """Show what a model knows."""
    store = ModelStore(model)
    known = store.model
    if not as_json:
        print(
            f"{len(known.views)} categories, method {known.method}, "
            f"backbone {known.backbone.name}, version {known.version}, "
            f"{len(store.history)} change(s) to undo"
            + ("" if known.calibration is None else ", calibrated")
        )
    print_rows([{"name": name, "views": views} for name, views in known.views.items()], as_json)


def forget(
    model: ModelOption,
    names: Annotated[list[str] | None, Argument(help="The categories to forget.")] = None,
    everything: Annotated[
        bool, Option("--all", help="Erase everything, the undo history included.")
    ] = False,
) -> None:
    """Forget some categories, or all."""
    if bool(names) == everything:
        raise InvalidInputError("give either names or --all")
    if names:
        ModelStore(model).change(lambda known: known.without(names))
        print(f"forgot {', '.join(map(repr, names))}")
    else:
        ModelStore(model).erase()
        print("erased every category and the undo history")


def rename(name: str, new_name: str, model: ModelOption) -> None:
    """Give a category another name."""
    ModelStore(model).change(lambda known: known.renamed(name, new_name))
    print(f"renamed {name!r} to {new_name!r}")


def undo(model: ModelOption, steps: Annotated[int, Option(help="How many changes.")] = 1) -> None:
    """Take back the last change."""
    restored = ModelStore(model).undo(steps)
    print(f"undid {steps} change(s); the model has {len(restored.views)} categories")


def merge(
    sources: Annotated[list[Path], Argument(help="Other models' folders; they are only read.")],
    model: ModelOption,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would change.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Take what other models know into a model, which is created if absent. Safe to repeat."""
    others = [ModelStore(source).model for source in sources]
    first = others[0]
    store = ModelStore(model, Model.empty(first.method, first.backbone, first.backbone_folder))
    report = store.take(others, dry_run=dry_run)
    if as_json:
        print(json.dumps(asdict(report)))
    elif dry_run:
        print(f"{report}\nthis was a dry run; the model is as it was")
    else:
        count = len(store.model.views)
        print(f"{report}\nmerged {len(others)} model(s); the model has {count} categories")
