"""Telling that an unknown face is still the one of a moment ago, where no visitors are kept.

A kiosk sends several frames a second, and each would otherwise be a sighting of its own.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from app.services.sightings.merge import GAP_SECONDS
from app.storage.records import InboxEntry
from app.storage.sightings import LONGEST_SECONDS
from nearspan.comparison.groups import Groups
from nearspan.faces import Analysis, FaceFinder

MOST_REMEMBERED = 32  # At one source.


class _Stranger(NamedTuple):
    face: Analysis
    entry: InboxEntry


@dataclass(frozen=True)
class RecentStrangers:
    """It remembers each for a minute, in this process's memory alone."""

    finder: FaceFinder
    _recent: dict[tuple[int, str], list[_Stranger]] = field(default_factory=dict)

    def follow(self, entries: Sequence[InboxEntry], faces: Sequence[Analysis | None]) -> list[InboxEntry]:
        """One request's entries. That of a stranger who lingers is their earlier one, made longer."""
        if self.finder.networks is None:
            return list(entries)
        place, now = (entries[0].gallery_id, entries[0].source), entries[0].last_seen
        earlier = dict(enumerate(one for one in self._recent.get(place, ()) if _goes_on(one.entry, now)))
        groups = Groups(self.finder.networks, fewest=1)  # A mistake here costs only one sighting.
        for number, one in earlier.items():
            groups.set(number, [one.face])
        followed, present = [], []
        for entry, face in zip(entries, faces, strict=True):
            if face is not None:
                if (same := groups.nearest(face)) is not None:
                    entry = earlier.pop(same).entry._replace(last_seen=now)
                    groups.set(same, [])
                present.append(_Stranger(face, entry))
            followed.append(entry)
        self._recent[place] = [*earlier.values(), *present][-MOST_REMEMBERED:]
        return followed

    def forget_departed(self) -> None:
        now = time.time()
        for place, strangers in self._recent.copy().items():
            strangers[:] = [one for one in strangers if _goes_on(one.entry, now)]
            if not self._recent.get(place):
                self._recent.pop(place, None)


def _goes_on(entry: InboxEntry, now: float) -> bool:
    return abs(now - entry.last_seen) < GAP_SECONDS and entry.first_seen <= now <= entry.first_seen + LONGEST_SECONDS
