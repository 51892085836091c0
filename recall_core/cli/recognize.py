"""The commands that run the backbone."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from recall_core.backbones.catalogue import DEFAULT_BACKBONE
from recall_core.backbones.folder import copy_backbone
from recall_core.backbones.foreign import adopt
from recall_core.cli.options import (
    BackboneOption,
    DeviceOption,
    JsonOption,
    ModelOption,
    PrecisionOption,
    ThresholdOption,
)
from recall_core.cli.output import print_rows
from recall_core.errors import InvalidInputError
from recall_core.learners.registry import METHODS
from recall_core.model.judge import DEFAULT_THRESHOLD
from recall_core.model.predictor import check_threshold
from recall_core.model.store import ModelStore
from recall_core.recognizer import Recognizer, engine_for
from recall_core.terminal import progress_bars
from recall_core.vision.images import find_categories, find_images, read_categories, read_images


def teach(
    folder: Annotated[Path, Argument(help="Holds one folder of images per category.")],
    model: ModelOption,
    name: Annotated[str | None, Option(help="Teach all of FOLDER as this one category.")] = None,
    method: Annotated[
        str | None, Option(help=f"{', '.join(METHODS)}. Default: the model's, or analytic.")
    ] = None,
    backbone: BackboneOption = None,
    device: DeviceOption = "auto",
    precision: PrecisionOption = "auto",
) -> None:
    """Learn one sequence of categories from photos."""
    categories = find_categories(folder, name)
    store = ModelStore.open(model, backbone, method)
    store.model.teachable(categories)
    with store.reserved():  # be refused now, not after the slow part
        recognizer = Recognizer(store, engine_for(store, backbone, device, precision))
        with progress_bars() as bars:
            lessons = recognizer.teach(read_categories(categories, bars.count), progress=bars)
    for lesson in lessons:
        print(lesson)


def classify(
    paths: Annotated[list[Path], Argument(help="Images, or folders of images.")],
    model: ModelOption,
    as_json: JsonOption = False,
    threshold: ThresholdOption = DEFAULT_THRESHOLD,
    backbone: BackboneOption = None,
    device: DeviceOption = "auto",
    precision: PrecisionOption = "auto",
) -> None:
    """Label images. Exits with 1 if one of them cannot be read."""
    check_threshold(threshold)
    files = [file for path in paths for file in (find_images(path) if path.is_dir() else [path])]
    if not files:
        raise InvalidInputError(f"there are no images in {', '.join(map(str, paths))}")
    store = ModelStore(model)
    recognizer = Recognizer(store, engine_for(store, backbone, device, precision))
    rows: list[dict[str, object]] = []
    with progress_bars() as bars:
        for path, image in read_images(bars.count("images", files, len(files))):
            [guess] = recognizer.classify([image], threshold=threshold)
            rows.append({"path": str(path), **vars(guess)})
    print_rows(rows, as_json)
    if len(rows) < len(files):
        raise Exit(1)


def export(
    folder: Annotated[Path, Argument(help="Where to write it.")],
    backbone: Annotated[
        str, Option(help="A name, an ONNX file or a timm name.")
    ] = DEFAULT_BACKBONE,
) -> None:
    """Write a backbone folder for a robot without torch or a network."""
    copy_backbone(adopt(backbone), folder)
    print(f"exported {backbone} to {folder}")
