"""The commands that measure how far a model can be trusted, and fit `known` to a site."""

import json
import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from recall_core.cli.options import (
    BackboneOption,
    DeviceOption,
    ImagesOption,
    ModelOption,
    PrecisionOption,
    ThresholdOption,
)
from recall_core.cli.output import print_rows
from recall_core.cli.scenes import evaluate_scenes
from recall_core.errors import InvalidInputError
from recall_core.evaluation.page import prepare_page, write_page
from recall_core.evaluation.scores import Answer, Evaluation
from recall_core.media.coco import coco_file_at, read_coco
from recall_core.media.images import find_categories, read_categories, read_images
from recall_core.model.calibration import FALSE_ALARMS, check_request
from recall_core.model.judge import DEFAULT_THRESHOLD
from recall_core.model.model import Model
from recall_core.model.predictor import check_threshold
from recall_core.model.store import ModelStore
from recall_core.names import match_names
from recall_core.recognizer import Recognizer, engine_for
from recall_core.terminal import progress_bars

DATA_HELP = "Holds one folder of photos per thing. Those that name no category count as untaught."
CONFUSIONS_PRINTED = 10

log = logging.getLogger(__name__)


def evaluate(
    data: Annotated[Path, Argument(help=f"{DATA_HELP} Or a COCO file of scenes.")],
    model: ModelOption,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    out: Annotated[
        Path | None,
        Option(
            metavar="PATH",
            help="Write a page, with the worst mistakes as pictures: to this .html file, "
            "or as evaluation.html into this folder. Scenes are drawn into the folder.",
        ),
    ] = None,
    images: ImagesOption = None,
    threshold: ThresholdOption = DEFAULT_THRESHOLD,
    backbone: BackboneOption = None,
    device: DeviceOption = "auto",
    precision: PrecisionOption = "auto",
) -> None:
    """Score a model on photos or scenes, as the robot runs it. Exits with 1 on a bad image."""
    check_threshold(threshold)
    scenes = read_coco(file, images) if (file := coco_file_at(data)) else []
    folders, store = {} if scenes else find_categories(data), ModelStore(model)
    if not store.model.views:
        raise InvalidInputError(f"the model in {model} knows no category yet")
    if scenes:
        engine = engine_for(store, backbone, device, precision)
        evaluate_scenes(
            scenes, Recognizer(store, engine, device, precision), threshold, as_json, out
        )
        return
    meant, total = match_names(folders, store.model.views), sum(map(len, folders.values()))
    if not any(meant.values()):
        log.warning("no folder in %s names a category, so all count as untaught", data)
    page = prepare_page(out) if out else None
    recognizer = Recognizer(store, engine_for(store, backbone, device, precision))
    with progress_bars() as bars:
        answers = [
            Answer(path, meant[name] or name, bool(meant[name]), guess)
            for name, paths in folders.items()
            for path, image in read_images(bars.count("photos", paths, total))
            for guess in recognizer.classify([image], threshold=threshold)
        ]
    if not answers:
        raise InvalidInputError(f"none of the photos in {data} can be read")
    result = Evaluation(answers, threshold, store.model, recognizer.device, recognizer.precision)
    if as_json:
        print(json.dumps(result.to_json()))
    else:
        _print_tables(result)
    if page:
        write_page(result, page)
        log.info("the page is %s", page)
    if len(answers) < total:
        raise Exit(1)


def calibrate(
    model: ModelOption,
    data: Annotated[Path | None, Argument(help=DATA_HELP)] = None,
    false_alarms: Annotated[
        float, Option(help="The share of untaught photos that may pass as known.")
    ] = FALSE_ALARMS,
    reset: Annotated[bool, Option("--reset", help="Remove the calibration.")] = False,
    backbone: BackboneOption = None,
    device: DeviceOption = "auto",
    precision: PrecisionOption = "auto",
) -> None:
    """Fit `known` to a site, from photos that the model was not taught from."""
    if bool(data) == reset:
        raise InvalidInputError("give either a folder of photos or --reset")
    store = ModelStore(model)
    if data is None:
        store.change(Model.uncalibrated)
        print("removed the calibration")
        return
    folders = find_categories(data)
    check_request(store.model, folders, false_alarms)
    with store.reserved():  # be refused now, not after the slow part
        recognizer = Recognizer(store, engine_for(store, backbone, device, precision))
        with progress_bars() as bars:
            photos = read_categories(folders, bars.count)
            report = recognizer.calibrate(photos, false_alarms=false_alarms)
    print(report)


def _print_tables(result: Evaluation) -> None:
    print(result.settings())
    for rows in result.tables(CONFUSIONS_PRINTED).values():
        print()
        print_rows(rows, as_json=False)
