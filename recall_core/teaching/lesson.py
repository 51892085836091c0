"""What to tell the teacher about a category that was just learned."""

from collections.abc import Mapping
from dataclasses import dataclass

from recall_core.predictor import Predictor
from recall_core.teaching.views import Views

CONFUSABLE = 0.8  # on validation photos, pairs this similar were mixed up one time in ten
VIEWS_COMPARED = 32


@dataclass(frozen=True)
class Lesson:
    """`most_like` is the closest other category, or empty; `similarity` is from 0 to 1."""

    name: str
    views: int
    most_like: str
    similarity: float
    confusable: bool

    def __str__(self) -> str:
        text = f"learned {self.name!r} from {self.views} view(s)"
        return f"{text}, easily confused with {self.most_like!r}" if self.confusable else text


def describe_lessons(predictor: Predictor, sequence: Mapping[str, Views]) -> list[Lesson]:
    return [_describe(predictor, name, views) for name, views in sequence.items()]


def _describe(predictor: Predictor, name: str, views: Views) -> Lesson:
    if predictor.scorer is None or len(predictor.names) < 2:
        return Lesson(name, len(views), "", 0.0, False)
    sample = views.features[:: 1 + len(views) // VIEWS_COMPARED]
    similarity = predictor.score(sample)[1].mean(axis=0)
    similarity[predictor.names.index(name)] = -1
    closest = float(similarity.max())
    most_like = predictor.names[similarity.argmax()]
    return Lesson(name, len(views), most_like, closest, closest >= CONFUSABLE)
