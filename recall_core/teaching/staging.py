"""Views that wait in memory until their sequence is learned."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from recall_core.errors import LimitError, TooFewViewsError
from recall_core.model.views import Views

MAX_STAGED_VIEWS = 20_000


@dataclass
class _Pile:
    """Joined only when it is learned, or each addition would copy all before it."""

    sample: Views
    parts: list[Views] = field(default_factory=list)
    count: int = 0
    doubted: bool = False  # whether learning these very views was refused once


class Staging:
    def __init__(self) -> None:
        self._piles: dict[str, _Pile] = {}
        self._added_at = 0.0

    def counts(self) -> dict[str, int]:
        return {name: pile.count for name, pile in self._piles.copy().items()}

    def sample(self, name: str) -> Views | None:
        return self._piles[name].sample if name in self._piles else None

    def check_room(self, views: int) -> None:
        if sum(self.counts().values()) + views > MAX_STAGED_VIEWS:
            raise LimitError(f"at most {MAX_STAGED_VIEWS} views can be staged; learn or clear some")

    def add(self, name: str, views: Views) -> int:
        """Return how many views `name` now has."""
        self.check_room(len(views))
        pile = self._piles.setdefault(name, _Pile(Views.of(views.features[:0])))
        pile.sample = (pile.sample + views).sample()
        pile.parts.append(views)
        pile.count, pile.doubted = pile.count + len(views), False
        self._added_at = time.monotonic()
        return pile.count

    def sequence(self, names: list[str]) -> dict[str, Views]:
        if without := [name for name in names if name not in self._piles]:
            raise TooFewViewsError(
                f"no views are staged for {', '.join(map(repr, without))}; "
                "to learn several names in one call, first call add_views for each"
            )
        return {name: Views.joined(self._piles[name].parts) for name in names}

    def were_doubted(self, names: list[str]) -> bool:
        return all(self._piles[name].doubted for name in names)

    def doubt(self, names: list[str]) -> None:
        for name in names:
            self._piles[name].doubted = True
        self._added_at = time.monotonic()

    def clear(self, names: Iterable[str] | None = None) -> int:
        """Drop the views of `names`, or all. Return how many there were."""
        names = list(self._piles) if names is None else names
        return sum(self._piles.pop(name).count for name in names if name in self._piles)

    def expired(self, lifetime: float) -> bool:
        """All views expire together, so that a long upload does not lose its first names."""
        return bool(self._piles) and time.monotonic() - self._added_at > lifetime
