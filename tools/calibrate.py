"""Measure the activation ranges that the int8 backbones ship with."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated

import numpy as np
import safetensors.numpy
from typer import Argument, Option

from recall_core import terminal
from recall_core.arrays import Floats, Tensors
from recall_core.backbones.building.tower import load_tower
from recall_core.backbones.catalogue import BUILT_IN
from recall_core.backbones.int8 import resnet, siglip
from recall_core.backbones.preprocess import preprocess
from recall_core.backbones.resnet50 import RESNET50, last_stage
from recall_core.backbones.siglip2 import SIGLIP2_BASE, TOWER
from recall_core.errors import InvalidInputError, check_choice
from recall_core.vision.augment import vary
from recall_core.vision.images import find_images, read_image

MEASURES: dict[str, Callable[[Iterable[Floats]], Tensors]] = {
    RESNET50.name: lambda inputs: resnet.measure_ranges(last_stage(RESNET50), inputs),
    SIGLIP2_BASE.name: lambda inputs: siglip.measure_ranges(
        load_tower(SIGLIP2_BASE, TOWER), SIGLIP2_BASE.preprocessing.size, inputs
    ),
}

app = terminal.new_app()


@app.command()
def calibrate(
    folders: Annotated[list[Path], Argument(help="Photos; never those that you will test on.")],
    each: Annotated[int, Option(min=1, help="How many to draw from each folder, at most.")] = 200,
    backbone: Annotated[str, Option(help="resnet50 or siglip2-base.")] = RESNET50.name,
    out: Annotated[Path | None, Option(help="The file to write. Default: the shipped.")] = None,
) -> None:
    check_choice("the backbone", backbone, MEASURES)
    record = BUILT_IN[backbone]
    assert record.origin and record.origin.int8_ranges
    random = np.random.default_rng(0)
    paths: list[Path] = []
    for folder in folders:
        if not (found := find_images(folder)):
            raise InvalidInputError(f"there are no images in {folder}")
        paths += [found[number] for number in random.permutation(len(found))[:each]]
    with terminal.progress_bars() as bars:
        images = map(read_image, bars.count("photos", paths, len(paths)))
        varied = (vary(image, random) if n % 2 else image for n, image in enumerate(images))
        inputs = (preprocess(image, record.preprocessing) for image in varied)
        safetensors.numpy.save_file(MEASURES[backbone](inputs), out or record.origin.int8_ranges)


if __name__ == "__main__":
    terminal.run(app)
