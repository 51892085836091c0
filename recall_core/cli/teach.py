"""`recall teach` and `recall not-this`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from recall_core.cli.drawings import Drawings
from recall_core.cli.options import (
    BackboneOption,
    DeviceOption,
    EndOption,
    ImagesOption,
    ModelOption,
    PrecisionOption,
    StartOption,
)
from recall_core.cli.shots import boxed, sources_at, views_by_name
from recall_core.errors import InvalidInputError, check_choice
from recall_core.learners.registry import METHODS
from recall_core.media.coco import coco_file_at, read_coco
from recall_core.media.videos import is_video
from recall_core.model.corrections import deniable
from recall_core.model.store import ModelStore
from recall_core.perception.finders.objects.finder import ObjectFinder
from recall_core.recognizer import CROPS, Recognizer, engine_for, finder_for
from recall_core.terminal import progress_bars

CropOption = Annotated[
    str, Option(help="none, or objects to cut out the object that is shown or in common.")
]
OutOption = Annotated[Path | None, Option(metavar="DIR", help="Draw what was taken.")]


def teach(
    folder: Annotated[
        Path,
        Argument(help="One folder of images or videos per category. Or a COCO file, or one video."),
    ],
    model: ModelOption,
    name: Annotated[str | None, Option(help="Teach all of FOLDER as this one category.")] = None,
    crop: CropOption = "none",
    start: StartOption = 0.0,
    end: EndOption = None,
    images: ImagesOption = None,
    out: OutOption = None,
    preview: Annotated[
        bool, Option("--preview", help="Only say what the images look like, and any doubts.")
    ] = False,
    careful: Annotated[
        bool, Option("--careful", help="Refuse what --preview would doubt.")
    ] = False,
    method: Annotated[
        str | None, Option(help=f"{', '.join(METHODS)}. Default: the model's, or analytic.")
    ] = None,
    backbone: BackboneOption = None,
    device: DeviceOption = "auto",
    precision: PrecisionOption = "auto",
) -> None:
    """Learn one sequence of categories from photos, a video or boxes."""
    check_choice("--crop", crop, CROPS)
    # With a name, a folder is photos of that one thing, whatever else lies in it.
    coco = None if name is not None and folder.is_dir() else coco_file_at(folder)
    _check_range(start, end, folder, not coco and is_video(folder))
    sources = boxed(read_coco(coco, images), name) if coco else sources_at(folder, name, start, end)
    store = ModelStore.open(model, backbone, method)
    store.model.teachable(sources)
    drawings = Drawings(out, [folder]) if out else None
    # Be refused now, not after the slow part.
    with nullcontext() if preview else store.reserved(), progress_bars() as bars:
        engine = engine_for(store, backbone, device, precision)
        finding = crop == ObjectFinder.name and not coco
        finder = finder_for(engine, device, precision) if finding else None
        views = views_by_name(sources, engine, finder, bars, drawings)
        robot = Recognizer(store, engine)
        said = (
            robot.preview(views) if preview else robot.teach(views, careful=careful, progress=bars)
        )
    for line in said:
        print(line)


def not_this(
    path: Annotated[Path, Argument(help="A photo, a folder of them, or a video, of one thing.")],
    model: ModelOption,
    name: Annotated[
        str, Option(help="The category that it is not. Default: it is nothing to be named.")
    ] = "",
    crop: CropOption = "none",
    start: StartOption = 0.0,
    end: EndOption = None,
    out: OutOption = None,
    backbone: BackboneOption = None,
    device: DeviceOption = "auto",
    precision: PrecisionOption = "auto",
) -> None:
    """Show a look-alike, so that it stops passing as known."""
    check_choice("--crop", crop, CROPS)
    _check_range(start, end, path, is_video(path))
    sources, store = sources_at(path, "look-alike", start, end), ModelStore(model)
    deniable(store.model, name)
    drawings = Drawings(out, [path]) if out else None
    with store.reserved(), progress_bars() as bars:
        engine = engine_for(store, backbone, device, precision)
        finder = finder_for(engine, device, precision) if crop == ObjectFinder.name else None
        [views] = views_by_name(sources, engine, finder, bars, drawings).values()
        lesson = Recognizer(store, engine).not_this(views, name)
    print(lesson)


def _check_range(start: float, end: float | None, path: Path, is_a_video: bool) -> None:
    if (start or end is not None) and not is_a_video:
        raise InvalidInputError(f"--start and --end are for a video, which {path} is not")
