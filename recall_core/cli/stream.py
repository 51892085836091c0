"""`recall stream`, and the options that describe a stream with repetition."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from recall_core.atomic import write_atomically
from recall_core.cir.streams import OFFICIAL, Planned
from recall_core.cli.output import print_rows
from recall_core.errors import InvalidInputError, StoreError, UnsupportedError, check_choice
from recall_core.extras import BENCH_LIBRARIES, require

PICTURE_KINDS = ("png", "svg", "pdf")

ExperiencesOption = Annotated[int | None, Option(help="The stream's length.")]
SizeOption = Annotated[int | None, Option(help="Images per experience.")]
FirstOccurrenceOption = Annotated[
    float | None,
    Option(metavar="P", help="A class's chance to start in the next experience; 0 spreads evenly."),
]
RepetitionOption = Annotated[
    str | None,
    Option(metavar="P|zipf:E", help="A class's chance to come again in each later experience."),
]
StreamSeedOption = Annotated[int | None, Option(help="Draws which classes come when.")]


def recipe_changes(*options: Any) -> dict[str, Any]:
    """From the five options, in the order above."""
    names = ("experiences", "size", "first_occurrence", "repetition", "seed")
    return dict(zip(names, options, strict=True))


def stream(
    name: Annotated[str, Argument(help="cir-s1 to cir-s6. The options change it.")] = "cir-s1",
    classes: Annotated[int, Option(help="How many the dataset has.")] = 100,
    experiences: ExperiencesOption = None,
    experience_size: SizeOption = None,
    first_occurrence: FirstOccurrenceOption = None,
    repetition: RepetitionOption = None,
    stream_seed: StreamSeedOption = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw it, as a .png, .svg or .pdf.")
    ] = None,
) -> None:
    """Print or draw which classes appear when in a stream with repetition."""
    name = name.casefold()
    name = f"cir-{name}" if f"cir-{name}" in OFFICIAL else name
    check_choice("the stream", name, OFFICIAL)
    recipe = OFFICIAL[name].changed(
        recipe_changes(experiences, experience_size, first_occurrence, repetition, stream_seed)
    )
    planned = recipe.generate(classes)
    if plot:
        _draw(planned, f"{classes} classes; {recipe}", plot)
    if as_json:
        listed = [experience._asdict() for experience in planned]
        print(json.dumps({"classes": classes, "generator": vars(recipe), "experiences": listed}))
    elif not plot:
        print_rows(_table(planned), as_json=False)


def _table(planned: list[Planned]) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    seen: set[int] = set()
    for number, (labels, counts) in enumerate(planned):
        rows.append(
            {
                "Experience": number,
                "Classes": len(labels),
                "New": len(set(labels) - seen),
                "Images each": " or ".join(map(str, sorted(set(counts)))),
                "Labels": " ".join(map(str, labels)),
            }
        )
        seen.update(labels)
    return rows


def _draw(planned: list[Planned], title: str, path: Path) -> None:
    if (kind := path.suffix[1:].casefold()) not in PICTURE_KINDS:
        raise InvalidInputError(f"the plot's name must end in .png, .svg or .pdf, unlike {path}")
    require(BENCH_LIBRARIES, UnsupportedError, "install the `bench` extra")
    from recall_core.bench.reporting.plots import appearances, encoded

    figure = appearances([experience.classes for experience in planned], title)
    try:
        write_atomically(path, encoded(figure, kind))
    except OSError as error:
        raise StoreError(f"cannot write {path}: {error.strerror}") from error
