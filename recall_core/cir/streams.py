"""The challenge's stream generator (Hemati et al., 2023), and its six official streams."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from typing_extensions import Self

from recall_core.arrays import Floats, Indices
from recall_core.errors import InvalidInputError, LimitError

MAX_CLASSES = 10_000
MAX_EXPERIENCES = 1_000
MAX_SIZE = 10_000_000
MAX_SEED = 2**32 - 1


class Planned(NamedTuple):
    """One experience, before its images are drawn."""

    classes: list[int]
    samples_per_class: list[int]

    def rows(self, labels: Indices, random: np.random.Generator) -> Indices:
        """No image comes twice in an experience, so a class may fall short of its count."""
        drawn = [
            random.permutation(np.flatnonzero(labels == label))[:count]
            for label, count in zip(self.classes, self.samples_per_class, strict=True)
        ]
        return np.concatenate(drawn)


@dataclass(frozen=True)
class Recipe:
    first_occurrence: float  # p of a geometric distribution over the experiences
    repetition: str  # a probability, or `zipf:EXPONENT`
    seed: int = 0
    experiences: int = 50
    size: int = 2000

    def __post_init__(self) -> None:
        if not 0 <= self.first_occurrence <= 1:
            raise InvalidInputError(
                f"the first occurrence must be from 0 to 1, not {self.first_occurrence}"
            )
        _check_count("experiences", self.experiences, MAX_EXPERIENCES)
        _check_count("images per experience", self.size, MAX_SIZE)
        if not 0 <= self.seed <= MAX_SEED:
            raise InvalidInputError(f"a stream's seed must be from 0 to {MAX_SEED}")
        object.__setattr__(self, "repetition", _clean_repetition(self.repetition))

    def __str__(self) -> str:
        return (
            f"{self.size} images per experience, first occurrence {self.first_occurrence:g}, "
            f"repetition {self.repetition}, seed {self.seed}"
        )

    def changed(self, changes: dict[str, Any]) -> Self:
        """None changes nothing."""
        return replace(self, **{key: new for key, new in changes.items() if new is not None})

    def generate(self, classes: int) -> list[Planned]:
        """The order of the draws, and NumPy's legacy generator, give the official streams."""
        _check_count("classes", classes, MAX_CLASSES)
        random = np.random.RandomState(self.seed)
        weights = (1.0 - self.first_occurrence) ** np.arange(self.experiences)
        firsts = random.choice(self.experiences, classes, p=weights / weights.sum())
        chances = self._repetition_chances(classes)
        random.shuffle(chances)
        present = np.zeros((self.experiences, classes), bool)
        repeats = np.random.RandomState(self.seed)
        for label, first in enumerate(firsts):
            draws = _torch_uniforms(repeats, self.experiences - first - 1)
            present[first:, label] = [True, *(draws < chances[label])]
        return [self._shared_out(np.flatnonzero(row), random) for row in present if row.any()]

    def _repetition_chances(self, classes: int) -> Floats:
        zipf, _, number = self.repetition.rpartition(":")
        if zipf:  # not normalised, so one class always recurs
            return np.arange(1.0, classes + 1) ** -float(number)
        return np.full(classes, float(number))

    def _shared_out(self, labels: Indices, random: np.random.RandomState) -> Planned:
        each, left_over = divmod(self.size, len(labels))
        if not each:
            raise InvalidInputError(
                f"an experience of {self.size} images cannot show its {len(labels)} classes"
            )
        counts = np.full(len(labels), each)
        counts[random.permutation(len(labels))[:left_over]] += 1
        return Planned(labels.tolist(), counts.tolist())


def _torch_uniforms(random: np.random.RandomState, count: int) -> Floats:
    """What `torch.rand` gives from the same seed."""
    return (random.randint(0, 2**32, count, np.uint32) % 2**24) / 2**24


def _clean_repetition(typed: str) -> str:
    kind, _, text = typed.casefold().replace(" ", "").replace("=", ":").rpartition(":")
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if kind == "zipf" and 0 <= number < math.inf:
        return f"zipf:{number}"
    if kind in ("", "fixed") and 0 <= number <= 1:
        return str(number)
    raise InvalidInputError(
        f"the repetition must be a probability such as 0.04, or like zipf:0.7, not {typed!r}"
    )


def _check_count(what: str, count: int, most: int) -> None:
    if not 1 <= count <= most:
        raise LimitError(f"a stream has 1 to {most} {what}, not {count}")


OFFICIAL = {
    "cir-s1": Recipe(0.5, "zipf:0.7"),
    "cir-s2": Recipe(0.001, "zipf:0.8"),
    "cir-s3": Recipe(0.2, "0.04"),
    "cir-s4": Recipe(0.6, "zipf:0.8", seed=3),
    "cir-s5": Recipe(0.001, "zipf:0.6", seed=5),
    "cir-s6": Recipe(0.01, "0.05", seed=4),  # the report's Table C.1 has 0.1 by mistake
}
