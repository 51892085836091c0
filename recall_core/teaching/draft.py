"""Views that wait in memory until they are learned or dropped."""

import secrets
import string
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from recall_core.errors import InvalidInputError, TooFewViewsError
from recall_core.model.views import Views
from recall_core.names import clean_name

SHARED = "shared"  # the id of the draft that every caller reaches
CONSOLE = "console"  # and of the one that a person is checking, which outlasts a console
NEW = "new"  # in place of an id, to begin a draft
MAX_DRAFT_VIEWS = 20_000
MAX_DRAFTS = 3  # that callers began, and as many that were refused


@dataclass
class _Pile:
    """Joined only when it is learned, or each addition would copy all before it."""

    sample: Views
    parts: list[Views] = field(default_factory=list)
    count: int = 0


class Draft:
    def __init__(self, draft_id: str = "", refused: bool = False) -> None:
        # Letters, since the command line of ROS reads digits as a number.
        self.id = draft_id or "".join(secrets.choice(string.ascii_lowercase) for _ in range(12))
        self.refused = refused  # whether it was begun to hold a doubtful teach
        self.used_at = 0.0  # all views expire together, or a long upload would lose its first
        self._piles: dict[str, _Pile] = {}

    def counts(self) -> dict[str, int]:
        return {name: pile.count for name, pile in self._piles.copy().items()}

    def sample(self, name: str) -> Views | None:
        return self._piles[name].sample if name in self._piles else None

    def add(self, name: str, views: Views) -> None:
        pile = self._piles.setdefault(name, _Pile(Views.of(views.features[:0])))
        pile.sample = (pile.sample + views).sample()
        pile.parts.append(views)
        pile.count += len(views)
        self.used_at = time.monotonic()

    def sequence(self, names: Iterable[str] = ()) -> dict[str, Views]:
        """The views of `names`, or with none given all."""
        if not (names := list(names) or list(self._piles)):
            raise TooFewViewsError("no views are staged; first call add_views")
        if without := [name for name in names if name not in self._piles]:
            raise TooFewViewsError(
                f"no views are staged for {', '.join(map(repr, without))}; first call add_views "
                "for each name, or give the draft_id of a refused teach"
            )
        return {name: Views.joined(self._piles[name].parts) for name in names}

    def clear(self, names: Iterable[str] = ()) -> int:
        """Drop the views of `names`, or with none given all. Return how many there were."""
        names = list(names) or list(self._piles)
        return sum(self._piles.pop(name).count for name in names if name in self._piles)


class Drafts:
    """A draft ends with its last view, except the standing ones."""

    def __init__(self) -> None:
        self.shared = Draft(SHARED)
        self._standing = {SHARED: self.shared, CONSOLE: Draft(CONSOLE)}
        self._others: list[Draft] = []  # the longest unused first

    def waiting(self) -> dict[str, Draft]:
        """By id, without the empty ones."""
        return {
            draft.id: draft for draft in [*self._standing.values(), *self._others] if draft.counts()
        }

    def open(self, draft_id: str) -> Draft:
        if draft_id == NEW:
            return Draft()
        if draft := (self._standing | self.waiting()).get(draft_id):
            return draft
        raise InvalidInputError(
            "there is no such draft or upload: it was learned or dropped, has expired, or made "
            "room for newer ones; show or send its views again"
        )

    def implied(self, names: list[str], track_id: int) -> str:
        """For a teach that gives no id: the shared draft, unless the camera must look."""
        staged = self.shared.sample(clean_name(names[0])) if names else None
        of_that_track = staged is not None and track_id in (0, *staged.tracks)
        return SHARED if len(names) > 1 or of_that_track else NEW

    def keep(self, draft: Draft) -> None:
        """It may take the place of the one of its kind that has rested longest."""
        if draft.id not in self._standing:
            others = [other for other in self._others if other.counts() and other is not draft]
            kind = [other for other in others if other.refused == draft.refused] + [draft]
            self._others = [other for other in others if other not in kind] + kind[-MAX_DRAFTS:]

    def drop(self, draft_id: str) -> None:
        """A call that is using it is not disturbed."""
        self._others = [draft for draft in self._others if draft.id != draft_id]

    def clear(self, older_than: float = -1.0) -> int:
        """Empty those that have rested for so many seconds. Return how many views they had."""
        oldest = time.monotonic() - older_than
        return sum(draft.clear() for draft in self.waiting().values() if draft.used_at < oldest)
