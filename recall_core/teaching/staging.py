"""Views that wait in memory until their sequence is learned."""

import time
from collections.abc import Iterable

from recall_core.errors import LimitError, TooFewViewsError
from recall_core.teaching.views import Views

MAX_STAGED_VIEWS = 20_000


class Staging:
    def __init__(self) -> None:
        self._views: dict[str, Views] = {}
        self._added_at = 0.0

    def counts(self) -> dict[str, int]:
        return {name: len(views) for name, views in self._views.copy().items()}

    def get(self, name: str) -> Views | None:
        return self._views.get(name)

    def check_room(self, views: int) -> None:
        if sum(self.counts().values()) + views > MAX_STAGED_VIEWS:
            raise LimitError(f"at most {MAX_STAGED_VIEWS} views can be staged; learn or clear some")

    def add(self, name: str, views: Views) -> int:
        """Return how many views `name` now has."""
        self.check_room(len(views))
        self._views[name] = self._views[name] + views if name in self._views else views
        self._added_at = time.monotonic()
        return len(self._views[name])

    def sequence(self, names: list[str]) -> dict[str, Views]:
        if without := [name for name in names if name not in self._views]:
            raise TooFewViewsError(
                f"no views are staged for {', '.join(map(repr, without))}; "
                "to learn several names in one call, first call add_views for each"
            )
        return {name: self._views[name] for name in names}

    def clear(self, names: Iterable[str] | None = None) -> int:
        """Drop the views of `names`, or all. Return how many there were."""
        names = list(self._views) if names is None else names
        return sum(len(self._views.pop(name, ())) for name in names)

    def expired(self, lifetime: float) -> bool:
        """All views expire together, so that a long upload does not lose its first names."""
        return bool(self._views) and time.monotonic() - self._added_at > lifetime
