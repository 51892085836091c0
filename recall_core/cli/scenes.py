"""`recall evaluate` on scenes with a COCO file."""

import json
from pathlib import Path

from typer import Exit

from recall_core.cli.drawings import Drawings, tags_of
from recall_core.cli.output import print_rows
from recall_core.errors import InvalidInputError
from recall_core.evaluation.scenes import Found, SceneAnswer, scene_figures
from recall_core.evaluation.scores import Row
from recall_core.geometry.boxes import Box
from recall_core.media.coco import MarkedScene, read_scenes
from recall_core.names import match_names
from recall_core.recognizer import Recognizer
from recall_core.terminal import progress_bars

TITLES = {
    "ap50": "AP at 0.5",
    "ap": "AP",
    "boxed": "boxed %",
    "found_and_known": "found and known %",
}


def evaluate_scenes(
    scenes: list[MarkedScene],
    recognizer: Recognizer,
    threshold: float,
    as_json: bool,
    out: Path | None,
) -> None:
    marked = [each for scene in scenes for each in scene.objects]
    meant = match_names({each.name for each in marked}, recognizer.categories)
    if not any(meant[each.name] for each in marked if not each.crowd):
        raise InvalidInputError(
            f"the model knows none of the file's categories: {', '.join(sorted(meant))}"
        )
    drawings, answers = Drawings(out, []) if out else None, []
    with progress_bars() as bars:
        for scene, image in read_scenes(bars.count("scenes", scenes, len(scenes))):
            sightings = recognizer.find(image, threshold=threshold)
            truth = [each._replace(name=meant[each.name] or each.name) for each in scene.objects]
            answers.append(
                SceneAnswer(truth, [Found(Box(*s.box), s.label, s.score) for s in sightings])
            )
            if drawings:
                drawings.draw(scene.path.stem, "found", image, tags_of(sightings))
    present = {each.name for answer in answers for each in answer.marked if not each.crowd}
    if not (names := [name for name in recognizer.categories if name in present]):
        raise InvalidInputError("no scene with a taught object in it can be read")
    figures = scene_figures(answers, names, threshold)
    if as_json:
        settings = {"device": recognizer.device, "precision": recognizer.precision}
        print(json.dumps(settings | {"threshold": threshold} | figures))
    else:
        print_rows(list(map(_readable, figures.pop("categories"))), as_json=False)
        print()
        print_rows([_readable(figures)], as_json=False)
    if len(answers) < len(scenes):
        raise Exit(1)


def _readable(row: Row) -> Row:
    readable = {}
    for key, value in row.items():
        if key in TITLES and isinstance(value, float):
            readable[TITLES[key]] = f"{100 * value:.1f}"
        else:
            readable[key.replace("_", " ")] = value
    return readable
