"""What a Python user gets of a labelled scene."""

from dataclasses import astuple, dataclass

from recall_core.perception.objects import Objects

USUAL_OBJECTS = 32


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


def sightings_of(objects: Objects) -> list[Sighting]:
    """The known ones by score, then the likeliest others."""
    columns = objects.names, objects.scores.tolist(), objects.known.tolist()
    sightings = map(Sighting, map(astuple, objects.boxes), *columns)
    return sorted(sightings, key=lambda each: -each.score if each.known else 1)
