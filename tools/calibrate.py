"""Measure the activation ranges that the int8 backbones ship with."""

from pathlib import Path
from typing import Annotated

import numpy as np
import safetensors.numpy
from typer import Argument, Option

from recall_core import terminal
from recall_core.backbones.int8.ranges import measure_ranges
from recall_core.backbones.preprocess import preprocess
from recall_core.backbones.resnet50 import RANGES, RESNET50, last_stage
from recall_core.errors import InvalidInputError
from recall_core.vision.augment import vary
from recall_core.vision.images import find_images, read_image

app = terminal.new_app()


@app.command()
def calibrate(
    folders: Annotated[list[Path], Argument(help="Photos; never those that you will test on.")],
    each: Annotated[int, Option(min=1, help="How many to draw from each folder, at most.")] = 200,
    out: Annotated[Path, Option(help="The file to write.")] = RANGES,
) -> None:
    random = np.random.default_rng(0)
    paths: list[Path] = []
    for folder in folders:
        if not (found := find_images(folder)):
            raise InvalidInputError(f"there are no images in {folder}")
        paths += [found[number] for number in random.permutation(len(found))[:each]]
    with terminal.progress_bars() as bars:
        images = map(read_image, bars.count("photos", paths, len(paths)))
        varied = (vary(image, random) if n % 2 else image for n, image in enumerate(images))
        inputs = (preprocess(image, RESNET50.preprocessing) for image in varied)
        safetensors.numpy.save_file(measure_ranges(last_stage(RESNET50), inputs), out)


if __name__ == "__main__":
    terminal.run(app)
