"""What was last seen where, with one entry per object however often it comes back into view."""

import itertools
import math
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import scipy

from recall_core.arrays import Floats
from recall_core.geometry.places import Place

TRACK_SECONDS = 3.0  # out of view, until a track no longer leads to its entry
SAME_SPOT = 0.03  # metres; two objects cannot both be there
MAX_STEM = 40
# The costs of a match, above any distance in metres.
BY_NAME_ALONE, NO_MATCH = 1e3, 1e9


@dataclass(frozen=True)
class Observation:
    """A known object in one frame."""

    name: str
    score: float
    track_id: int
    stamp: int  # nanoseconds
    place: Place | None
    # So that a later model can be asked what it is.
    features: Floats | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Entry:
    id: int
    slug: str  # such as mug_2: safe as a frame id, and no other entry's
    seen: Observation  # with the last place that was known


class ObjectMemory:
    """Places in `fixed_frame` tell objects apart. In any other the camera may have moved, so
    there a name has only as many entries as were seen at once.
    """

    def __init__(self, capacity: int, same_place: float, fixed_frame: str = "") -> None:
        self._capacity, self._same_place, self._fixed_frame = capacity, same_place, fixed_frame
        self._entries: dict[int, Entry] = {}  # the most recently seen last
        self._tracks: dict[int, tuple[int, float]] = {}  # its entry, and when it was last in view
        self._ids = itertools.count(1)

    @property
    def entries(self) -> list[Entry]:
        """The most recently seen first."""
        return list(reversed(self._entries.values()))

    def see(self, seen: Sequence[Observation], tracks: Collection[int], now: float) -> list[Entry]:
        """Take in one frame, and return the entries that it shows.

        `tracks` are those in view, known or not; none where a track is only a place in the image.
        """
        self._tracks = {
            track: (entry, now if track in tracks else moment)
            for track, (entry, moment) in self._tracks.items()
            if now - moment < TRACK_SECONDS and entry in self._entries
        }
        held = {t: self._entries[entry] for t, (entry, _) in self._tracks.items() if t in tracks}
        matches = self._by_track(seen, held)
        taken = {entry.id for entry in held.values()}
        for name in {each.name for row, each in enumerate(seen) if row not in matches}:
            new = {row: s for row, s in enumerate(seen) if s.name == name and row not in matches}
            matches |= self._by_place(new, self._named(name, taken))
        shown = [self._note(each, matches.get(row)) for row, each in enumerate(seen)]
        self._link(shown, tracks, now)
        self._drop_doubles(shown, taken | {entry.id for entry in shown})
        while len(self._entries) > self._capacity:
            del self._entries[next(iter(self._entries))]
        return [entry for entry in shown if entry.id in self._entries]

    def rename(self, names: Mapping[int, str]) -> None:
        """Each entry's name from now on, by its id. One that is not listed is forgotten."""
        self._entries = {key: entry for key, entry in self._entries.items() if key in names}
        for entry in list(self._entries.values()):
            if (name := names[entry.id]) != entry.seen.name:
                seen = replace(entry.seen, name=name)
                self._entries[entry.id] = Entry(entry.id, self._free_slug(name), seen)

    def _by_track(self, seen: Sequence[Observation], held: dict[int, Entry]) -> dict[int, Entry]:
        """A track that changes its name leaves `held`."""
        matches = {}
        for row, each in enumerate(seen):
            entry = held.get(each.track_id)
            if entry and entry.seen.name == each.name:
                matches[row] = entry
            elif entry:
                del held[each.track_id]
                # Unless the track slid onto another object, the old name was a mistake.
                if self._cost(each, entry) < NO_MATCH:
                    del self._entries[entry.id]
        return matches

    def _by_place(self, new: Mapping[int, Observation], free: list[Entry]) -> dict[int, Entry]:
        rows = list(new)
        costs = np.array([[self._cost(new[row], entry) for entry in free] for row in rows])
        return {
            rows[row]: free[column]
            for row, column in zip(*scipy.optimize.linear_sum_assignment(costs), strict=True)
            if costs[row, column] < NO_MATCH
        }

    def _cost(self, seen: Observation, entry: Entry) -> float:
        here, there = seen.place, entry.seen.place
        if not (here and there and here.frame == there.frame):
            return BY_NAME_ALONE
        distance = here.gap(there)
        # A position is that of the visible surface, so from behind it is off by the object's size.
        if distance <= max(self._same_place, *(here.size or ()), *(there.size or ()), 0.0):
            return distance
        return NO_MATCH if here.frame == self._fixed_frame else BY_NAME_ALONE + distance

    def _note(self, seen: Observation, old: Entry | None) -> Entry:
        if old is None:
            entry = Entry(next(self._ids), self._free_slug(seen.name), seen)
        else:
            entry = replace(old, seen=replace(seen, place=seen.place or old.seen.place))
            self._entries.pop(old.id, None)
        self._entries[entry.id] = entry
        return entry

    def _link(self, shown: list[Entry], tracks: Collection[int], now: float) -> None:
        ids = {entry.id for entry in shown}
        self._tracks = {track: link for track, link in self._tracks.items() if link[0] not in ids}
        self._tracks |= {e.seen.track_id: (e.id, now) for e in shown if e.seen.track_id in tracks}

    def _drop_doubles(self, shown: list[Entry], in_view: set[int]) -> None:
        """Such as an entry that one bad depth reading made, before its track came back."""
        places = [(e.seen.name, e.seen.place) for e in shown]
        for entry in [e for e in self._entries.values() if e.id not in in_view]:
            name, there = entry.seen.name, entry.seen.place
            if any(self._same_spot(here, there) for other, here in places if other == name):
                del self._entries[entry.id]

    def _same_spot(self, here: Place | None, there: Place | None) -> bool:
        if not (here and there and here.frame == there.frame == self._fixed_frame):
            return False
        return math.dist(here.position, there.position) < min(SAME_SPOT, self._same_place)

    def _named(self, name: str, but: Collection[int]) -> list[Entry]:
        return [entry for entry in self.entries if entry.seen.name == name and entry.id not in but]

    def _free_slug(self, name: str) -> str:
        """The lowest number is used again, because a TF listener never forgets a frame."""
        plain = "".join(
            c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)
        )
        stem = "_".join(re.findall("[a-z0-9]+", plain.casefold()))[:MAX_STEM] or "object"
        used = {entry.slug for entry in self._entries.values()}
        return next(slug for n in itertools.count(1) if (slug := f"{stem}_{n}") not in used)
