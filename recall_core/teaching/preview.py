"""What staged views look like to a model, and what speaks against teaching them."""

from collections.abc import Mapping
from dataclasses import dataclass

from recall_core.model.model import Model
from recall_core.model.views import Views
from recall_core.names import _plain


@dataclass(frozen=True)
class Preview:
    """What teaching some views under `name` would mean.

    Attributes:
        most_like: What they are labelled as now, with the mean `score`; empty in an empty model.
        known: Whether most of them pass as that now.
        agreement: From 0 to 1, how well they fit the name's earlier lessons; None for a new name.
        confused_with: The other category that they would be easily confused with, or empty.
        doubts: A sentence for each reason to think again.
    """

    name: str
    views: int
    most_like: str
    score: float
    known: bool
    agreement: float | None
    confused_with: str
    doubts: tuple[str, ...]

    @property
    def doubtful(self) -> bool:
        return bool(self.doubts)

    def __str__(self) -> str:
        now = f"known as {self.most_like!r}" if self.known else "unknown"
        return " ".join([f"{self.name!r}: {self.views} view(s), now {now}.", *self.doubts])


def preview(model: Model, sequence: Mapping[str, Views]) -> list[Preview]:
    previews = []
    for name, views in sequence.items():
        guess = model.predictor.predict(views.features.mean(axis=0, keepdims=True))[0]
        new, doubts = name not in model.views, []
        for other in (*model.views, *sequence):
            if new and other != name and _plain(other) == _plain(name):
                doubts.append(f"The name {name!r} is nearly the same as {other!r}.")
        confused = guess.label if guess.label != name and guess.score > 0.75 else ""
        if confused:
            doubts.append(f"This looks like {confused!r}.")
        agreement = None if new else guess.score * (guess.label == name)
        now = guess.label, guess.score, guess.known
        previews.append(Preview(name, len(views), *now, agreement, confused, tuple(doubts)))
    return previews
