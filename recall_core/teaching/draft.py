"""Views that wait in memory until they are learned or dropped."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from recall_core.errors import TooFewViewsError
from recall_core.model.views import Views


@dataclass
class _Pile:
    """Joined only when it is learned, or each addition would copy all before it."""

    sample: Views
    parts: list[Views] = field(default_factory=list)
    count: int = 0
    doubted: bool = False  # whether learning these very views was refused once


class Draft:
    def __init__(self) -> None:
        self._piles: dict[str, _Pile] = {}
        self.used_at = 0.0

    def counts(self) -> dict[str, int]:
        return {name: pile.count for name, pile in self._piles.copy().items()}

    def sample(self, name: str) -> Views | None:
        return self._piles[name].sample if name in self._piles else None

    def add(self, name: str, views: Views) -> int:
        """Return how many views `name` now has."""
        pile = self._piles.setdefault(name, _Pile(Views.of(views.features[:0])))
        pile.sample = (pile.sample + views).sample()
        pile.parts.append(views)
        pile.count, pile.doubted = pile.count + len(views), False
        self.used_at = time.monotonic()
        return pile.count

    def sequence(self, names: Iterable[str] = ()) -> dict[str, Views]:
        """The views of `names`, or with none given all."""
        if not (names := list(names) or list(self._piles)):
            raise TooFewViewsError("no views are staged; first call add_views")
        if without := [name for name in names if name not in self._piles]:
            raise TooFewViewsError(
                f"no views are staged for {', '.join(map(repr, without))}; "
                "to learn several names in one call, first call add_views for each"
            )
        return {name: Views.joined(self._piles[name].parts) for name in names}

    def were_doubted(self, names: Iterable[str]) -> bool:
        return all(self._piles[name].doubted for name in names)

    def doubt(self, names: Iterable[str]) -> None:
        for name in names:
            self._piles[name].doubted = True
        self.used_at = time.monotonic()

    def clear(self, names: Iterable[str] = ()) -> int:
        """Drop the views of `names`, or with none given all. Return how many there were."""
        names = list(names) or list(self._piles)
        return sum(self._piles.pop(name).count for name in names if name in self._piles)

    def expired(self, lifetime: float) -> bool:
        """All views expire together, so that a long upload does not lose its first names."""
        return time.monotonic() - self.used_at > lifetime
