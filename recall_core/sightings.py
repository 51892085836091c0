"""Every object of one image, with its label."""

import math
from dataclasses import astuple, dataclass
from numbers import Integral

from recall_core.arrays import Rgb
from recall_core.errors import InvalidInputError
from recall_core.live.one_label import one_label_each, weighed
from recall_core.media.crops import cut_out
from recall_core.model.predictor import Guess, Predictor
from recall_core.networks.backbones.engine import Engine
from recall_core.perception.finders.objects.finder import ObjectFinder

USUAL_OBJECTS = 32
# A taught object may be a less likely box, or seem a part, so more are described than returned.
DESCRIBED_PER_OBJECT, LEAST_DESCRIBED = 1.5, 16


@dataclass(frozen=True)
class Sighting:
    """One object in a scene.

    Attributes:
        box: x, y, width and height, in pixels.
        label, score, known: As in a `Guess`.

    >>> x, y, width, height = Sighting((40, 30, 20, 10), "book", 0.9, True).box
    >>> scene[y : y + height, x : x + width].shape
    (10, 20, 3)
    """

    box: tuple[int, int, int, int]
    label: str
    score: float
    known: bool


def check_max_objects(count: int) -> None:
    if not isinstance(count, Integral) or count < 1:
        raise InvalidInputError(f"max_objects must be a whole number from 1, not {count!r}")


def sightings_in(
    image: Rgb,
    finder: ObjectFinder,
    engine: Engine,
    predictor: Predictor,
    threshold: float,
    max_objects: int,
) -> list[Sighting]:
    """The known ones by score, then the likeliest others."""
    found, parts = finder.with_parts(image)
    wholes = [row for row, part in enumerate(parts) if not part][:max_objects]
    if not predictor.names:
        return [Sighting(astuple(found[row].box), "", 0.0, False) for row in wholes]
    count = max(math.ceil(DESCRIBED_PER_OBJECT * max_objects), LEAST_DESCRIBED)
    rows = [row for row in range(len(found)) if row < count or row in wholes]
    features = engine.extract(cut_out(image, found[row].box) for row in rows)
    guesses: dict[int, Guess] = {
        row: weighed(guess, found[row].likelihood, threshold)
        for row, guess in zip(rows, predictor.predict(features), strict=True)
    }
    rows = [row for row in rows if guesses[row].known or not parts[row]]
    boxes, likelihoods = [found[row].box for row in rows], [found[row].likelihood for row in rows]
    kept = one_label_each(boxes, likelihoods, [guesses[row] for row in rows])
    sightings = [Sighting(astuple(boxes[n]), **vars(guesses[rows[n]])) for n in kept]
    return sorted(sightings, key=lambda each: -each.score if each.known else 1)[:max_objects]
