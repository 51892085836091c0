"""From photos to views, the same on every route."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from recall_core.arrays import Progress, Rgb, no_progress
from recall_core.media.augment import variations
from recall_core.media.crops import cut_out
from recall_core.media.images import checked_images
from recall_core.model.views import MIN_DISTINCT, Views
from recall_core.networks.backbones.engine import Engine
from recall_core.teaching.inputs import LeaveOut, Photo, warn_left_out
from recall_core.teaching.showing import Networks, shown_object

WHOLE = "none"
CROPS = (WHOLE, "objects")


def crops_of(
    name: str,
    photos: Iterable[Photo],
    networks: Networks | None,
    progress: Progress = no_progress,
    taken: Callable[[Photo], None] = lambda _: None,
    left_out: LeaveOut = warn_left_out,
) -> Iterator[Rgb]:
    """Each photo whole, or its boxes. With `networks`, the object that the photos show.

    `taken` hears of each photo that is used, with the boxes that are.
    """
    for photo in shown_object(name, photos, networks, progress, left_out) if networks else photos:
        taken(photo)
        yield from [cut_out(photo.image, box) for box in photo.boxes] or [photo.image]


def views_of(images: Iterable[Rgb], engine: Engine) -> Views:
    """`images` may be a stream: only the first few are held, to vary them if need be."""
    fitted = map(engine.fit, checked_images(images))
    first = list(islice(fitted, MIN_DISTINCT))
    views = Views.of(engine.extract(chain(first, fitted)), engine.backbone.traits.likeness)
    if not first:
        return views
    return views.filled(lambda count: engine.extract(variations(first, count)))
