"""Views from images that are at hand."""

from collections.abc import Iterable
from itertools import chain, islice

from recall_core.arrays import Rgb
from recall_core.media.augment import variations
from recall_core.media.images import checked_images
from recall_core.model.views import MIN_DISTINCT, Views
from recall_core.networks.backbones.engine import Engine


def views_of(images: Iterable[Rgb], engine: Engine) -> Views:
    """`images` may be a stream: only the first few are held, to vary them if need be."""
    fitted = map(engine.fit, checked_images(images))
    first = list(islice(fitted, MIN_DISTINCT))
    views = Views.of(engine.extract(chain(first, fitted)), engine.backbone.traits.likeness)
    if not first:
        return views
    return views.filled(lambda count: engine.extract(variations(first, count)))
