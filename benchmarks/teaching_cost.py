"""How teaching and classifying grow with the number of categories."""

import itertools
import tempfile
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Option

from recall_core import terminal
from recall_core.cli.output import print_rows
from recall_core.evaluation.timing import (
    random_image,
    random_model,
    random_views,
    stage_times,
    timed,
)
from recall_core.learners.registry import DEFAULT_METHOD
from recall_core.model.store import MODEL_FILE, ModelStore
from recall_core.networks.backbones.engine import Engine
from recall_core.networks.backbones.record import CROP_SIZE
from recall_core.networks.backbones.resnet50 import RESNET50_STAGES

CATEGORIES = (10, 100, 1000)
seeds = itertools.count(max(CATEGORIES))

app = terminal.new_app()


def add_one(store: ModelStore) -> object:
    """From features to a saved model that is ready to classify."""
    seed = next(seeds)
    sequence = {str(seed): random_views(store.model.backbone, 20, seed)}
    return store.change(lambda model: model.taught(sequence)).predictor


@app.command()
def measure(
    backbone: str = RESNET50_STAGES.name,
    method: str = DEFAULT_METHOD,
    views: Annotated[int, Option(help="Of each category that the model begins with.")] = 2,
    most: Annotated[int, Option(help="Leave out the models with more categories.")] = 1000,
) -> None:
    engine, image = Engine(backbone), random_image(CROP_SIZE, CROP_SIZE)
    rows: list[dict[str, object]] = []
    with tempfile.TemporaryDirectory(dir=".") as folder:  # /tmp may be in memory
        for count in (count for count in CATEGORIES if count <= most):
            model = random_model(engine.id, count, views, method)
            store = ModelStore(Path(folder) / str(count), model)
            store.save()
            size = (store.folder / MODEL_FILE).stat().st_size
            stages = stage_times(engine, store.model.predictor, image, 100)
            classify, network = np.median(stages["classify"]), np.median(stages["backbone"])
            adding = timed({"one more": partial(add_one, store)}, 7)["one more"]
            rows.append(
                {
                    "categories": count,
                    "file_mb": size / 1e6,
                    "one_more_ms": np.median(adding),
                    "classify_ms": classify,
                    "percent_of_backbone": 100 * classify / network,
                }
            )
    print_rows(rows, as_json=False)


if __name__ == "__main__":
    terminal.run(app)
