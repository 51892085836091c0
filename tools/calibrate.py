"""Measure the activation ranges that the int8 backbones and the finder ship with."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated

import numpy as np
import safetensors.numpy
from typer import Argument, Option

from recall_core import terminal
from recall_core.arrays import Rgb, Tensors
from recall_core.backbones import resnet50, siglip2
from recall_core.backbones.building.siglip_graph import TowerWriter
from recall_core.backbones.building.tower import load_tower
from recall_core.backbones.int8 import resnet, siglip
from recall_core.backbones.preprocess import preprocess
from recall_core.backbones.resnet50 import RESNET50, last_stage
from recall_core.backbones.siglip2 import SIGLIP2_BASE, TOWER
from recall_core.errors import InvalidInputError, check_choice
from recall_core.finders.owl import files as finder
from recall_core.finders.owl.graph import OwlWriter
from recall_core.finders.owl.patches import patches_of
from recall_core.vision.augment import vary
from recall_core.vision.images import find_images, read_image


def _resnet(images: Iterable[Rgb]) -> Tensors:
    inputs = (preprocess(image, RESNET50.preprocessing) for image in images)
    return resnet.measure_ranges(last_stage(RESNET50), inputs)


def _siglip(images: Iterable[Rgb]) -> Tensors:
    writer, steps = TowerWriter(load_tower(TOWER)), SIGLIP2_BASE.preprocessing
    inputs = (preprocess(image, steps) for image in images)
    return siglip.measure_ranges(writer, writer.write(steps.size), inputs)


def _finder(images: Iterable[Rgb]) -> Tensors:
    writer = OwlWriter(finder.load_weights())
    written = writer.write_finder(safetensors.numpy.load_file(finder.VOCABULARY))
    return siglip.measure_ranges(writer, written, map(patches_of, images))


MEASURES: dict[str, tuple[Callable[[Iterable[Rgb]], Tensors], Path]] = {
    RESNET50.name: (_resnet, resnet50.RANGES),
    SIGLIP2_BASE.name: (_siglip, siglip2.RANGES),
    "finder": (_finder, finder.RANGES),
}

app = terminal.new_app()


@app.command()
def calibrate(
    folders: Annotated[list[Path], Argument(help="Photos; never those that you will test on.")],
    each: Annotated[int, Option(min=1, help="How many to draw from each folder, at most.")] = 200,
    backbone: Annotated[str, Option(help="resnet50, siglip2-base or finder.")] = RESNET50.name,
    out: Annotated[Path | None, Option(help="The file to write. Default: the shipped.")] = None,
) -> None:
    check_choice("the backbone", backbone, MEASURES)
    measure, shipped = MEASURES[backbone]
    random = np.random.default_rng(0)
    paths: list[Path] = []
    for folder in folders:
        if not (found := find_images(folder)):
            raise InvalidInputError(f"there are no images in {folder}")
        paths += [found[number] for number in random.permutation(len(found))[:each]]
    with terminal.progress_bars() as bars:
        images = map(read_image, bars.count("photos", paths, len(paths)))
        varied = (vary(image, random) if n % 2 else image for n, image in enumerate(images))
        safetensors.numpy.save_file(measure(varied), out or shipped)


if __name__ == "__main__":
    terminal.run(app)
