"""What to tell the teacher about a category that was just learned."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

import numpy as np

from recall_core.arrays import Floats
from recall_core.model.predictor import Guess, Predictor
from recall_core.model.views import Views
from recall_core.networks.backbones.catalogue import traits_of

VIEWS_COMPARED = 32
NAMES_AT_ONCE = 32  # each call to the scorer has a fixed cost

Rows = TypeVar("Rows", Floats, list[Guess])


@dataclass(frozen=True)
class Lesson:
    """What a teach has learned under one name.

    Attributes:
        name: As it is stored.
        views: How many it learned from.
        most_like: The closest other category, or empty.
        similarity: To that one, from 0 to 1.
        confusable: Whether the two will often be mixed up.
        doubts: A sentence for each reason to think that the teach was a mistake.
        left_out: With `crop="objects"`, why each image was not used, by its index.

    >>> [lesson] = recognizer.teach({"novel": photos["book"]})
    >>> lesson.most_like, lesson.confusable
    ('book', True)
    """

    name: str
    views: int
    most_like: str
    similarity: float
    confusable: bool
    doubts: tuple[str, ...] = ()
    left_out: Mapping[int, str] = field(default_factory=dict, hash=False)

    def __str__(self) -> str:
        text = f"learned {self.name!r} from {self.views} view(s){without(self.left_out)}"
        return f"{text}. {' '.join(self.doubts)}" if self.doubts else text


def without(left_out: Mapping[int, str]) -> str:
    return "".join(f", without image {index} ({reason})" for index, reason in left_out.items())


def describe_lessons(
    predictor: Predictor, sequence: Mapping[str, Views], passed_as: Mapping[str, str]
) -> list[Lesson]:
    """`passed_as` has, by name, the other category that its views were taken for until now."""
    if predictor.scorer is None or len(predictor.names) < 2:
        return [Lesson(name, len(views), "", 0.0, False) for name, views in sequence.items()]
    lessons, bound = [], traits_of(predictor.backbone.name).likeness.confusable
    for name, rows in by_name(sequence, lambda features: predictor.judge(features)[1]):
        similarity = rows.mean(axis=0)
        similarity[predictor.names.index(name)] = -1
        closest, confusable = int(similarity.argmax()), bool(similarity.max() >= bound)
        if not confusable and passed_as.get(name):
            closest, confusable = predictor.names.index(passed_as[name]), True
        likeness = predictor.names[closest], float(similarity[closest]), confusable
        lessons.append(Lesson(name, len(sequence[name]), *likeness))
    return lessons


def by_name(
    sequence: Mapping[str, Views], judge: Callable[[Floats], Rows]
) -> Iterator[tuple[str, Rows]]:
    """What `judge` makes of a sample of each name's views."""
    taught = iter(sequence.items())
    while group := dict(islice(taught, NAMES_AT_ONCE)):
        samples = [views.features[:: 1 + len(views) // VIEWS_COMPARED] for views in group.values()]
        judged, start = judge(np.concatenate(samples)), 0
        for name, sample in zip(group, samples, strict=True):
            yield name, judged[start : start + len(sample)]
            start += len(sample)
