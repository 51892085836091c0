"""How well a model finds its objects in scenes, by COCO's own measure."""

import contextlib
import io
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from recall_core.arrays import Floats
from recall_core.errors import InvalidInputError
from recall_core.evaluation.scores import Row
from recall_core.geometry.boxes import Box, corners_of, overlaps
from recall_core.media.coco import Marked
from recall_core.sightings import Sighting

MATCH = 0.5  # IoU
MOST_SIGHTINGS = 1000


@dataclass(frozen=True)
class SceneAnswer:
    marked: list[Marked]  # under the model's names, where it has them
    found: list[Sighting]


def scene_figures(answers: Sequence[SceneAnswer], taught: Sequence[str], threshold: float) -> Row:
    """Shares are from 0 to 1. Only the taught categories that the scenes mark count."""
    marked = {each.name for answer in answers for each in answer.marked if not each.crowd}
    if not (names := [name for name in taught if name in marked]):
        raise InvalidInputError("no scene with a taught object in it can be read")
    scored = _evaluated(answers, names)
    categories: list[Row] = []
    for number, name in enumerate(names):
        precisions = scored.eval["precision"][:, :, number, 0, 0]  # IoU x recall
        scenes = [each for each in scored.evalImgs if each and each["category_id"] == number + 1]
        known = np.concatenate(
            [
                each["dtMatches"][0][
                    (np.array(each["dtScores"]) >= threshold) & ~each["dtIgnore"][0].astype(bool)
                ]
                for each in scenes
            ]
        )
        categories.append(
            {
                "name": name,
                "objects": int(sum((np.array(each["gtIgnore"]) == 0).sum() for each in scenes)),
                "ap50": float(precisions[0].mean()),
                "ap": float(precisions.mean()),
                "found_and_known": int((known > 0).sum()),
                "wrong_and_known": int((known == 0).sum()),
            }
        )
    objects, found, wrong = (
        sum(row[key] for row in categories)
        for key in ("objects", "found_and_known", "wrong_and_known")
    )
    return {
        "scenes": len(answers),
        "objects": objects,
        "ap50": float(np.mean([row["ap50"] for row in categories])),
        "ap": float(np.mean([row["ap"] for row in categories])),
        "boxed": float(np.concatenate([_boxed(answer) for answer in answers]).mean()),
        "found_and_known": found / objects,
        "wrong_and_known_per_scene": wrong / len(answers),
        "categories": categories,
    }


def _boxed(answer: SceneAnswer) -> Floats:
    """Whether each marked object got a box, under whatever name."""
    marked = corners_of(each.box for each in answer.marked if not each.crowd)
    shared = overlaps(marked, corners_of(Box(*each.box) for each in answer.found))
    return np.asarray(shared.max(axis=1, initial=0) >= MATCH, float)


def _evaluated(answers: Sequence[SceneAnswer], names: Sequence[str]) -> Any:
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    ids = {name: number for number, name in enumerate(names, 1)}

    def indexed(rows: list[tuple[int, str, Box, Row]]) -> Any:
        coco = COCO()
        coco.dataset = {
            "images": [{"id": number} for number in range(len(answers))],
            "categories": [{"id": number} for number in ids.values()],
            "annotations": [
                {
                    "id": n,
                    "image_id": scene,
                    "category_id": ids[name],
                    "bbox": list(astuple(box)),
                    "area": box.area,
                }
                | more
                for n, (scene, name, box, more) in enumerate(rows, 1)
                if name in ids
            ],
        }
        coco.createIndex()
        return coco

    scenes = list(enumerate(answers))
    with contextlib.redirect_stdout(io.StringIO()):  # it reports every step
        truth = indexed(
            [(n, m.name, m.box, {"iscrowd": int(m.crowd)}) for n, a in scenes for m in a.marked]
        )
        found = indexed(
            [(n, f.label, Box(*f.box), {"score": f.score}) for n, a in scenes for f in a.found]
        )
        scored = COCOeval(truth, found, "bbox")
        scored.params.areaRng, scored.params.maxDets = [[0, np.inf]], [MOST_SIGHTINGS]
        scored.evaluate()
        scored.accumulate()
    return scored
