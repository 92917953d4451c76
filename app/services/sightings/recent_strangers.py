"""Telling that an unknown face is still the one of a moment ago, where no visitors are kept.

A kiosk sends several frames a second, and each would otherwise be a sighting of its own.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from app.services.sightings.merge import GAP_SECONDS
from app.services.sightings.visitor_groups import figures_of
from app.storage.inbox import InboxEntry
from app.storage.sightings import LONGEST_SECONDS
from nearspan.faces import FaceFinder
from nearspan.faces.clusters import Embeddings, linking_cosine

MOST_REMEMBERED = 32  # At one source.


class _Stranger(NamedTuple):
    embedding: Embeddings
    entry: InboxEntry


@dataclass(frozen=True)
class RecentStrangers:
    """It remembers each for a minute, in this process's memory alone."""

    finder: FaceFinder
    _recent: dict[tuple[int, str], list[_Stranger]] = field(default_factory=dict)

    def follow(self, entries: Sequence[InboxEntry], embeddings: Sequence[Embeddings | None]) -> list[InboxEntry]:
        """One request's entries. That of a stranger who lingers is their earlier one, made longer."""
        place, now = (entries[0].gallery_id, entries[0].source), entries[0].last_seen
        earlier = [one for one in self._recent.get(place, ()) if _goes_on(one.entry, now)]
        least = linking_cosine(figures_of(self.finder), len(earlier))
        followed, present = [], []
        for entry, embedding in zip(entries, embeddings, strict=True):
            if embedding is not None:
                cosines = [float(one.embedding @ embedding) for one in earlier]
                if cosines and max(cosines) >= least:
                    entry = earlier.pop(cosines.index(max(cosines))).entry._replace(last_seen=now)
                present.append(_Stranger(embedding, entry))
            followed.append(entry)
        self._recent[place] = [*earlier, *present][-MOST_REMEMBERED:]
        return followed

    def forget_departed(self) -> None:
        now = time.time()
        for place, strangers in self._recent.copy().items():
            strangers[:] = [one for one in strangers if _goes_on(one.entry, now)]
            if not self._recent.get(place):
                self._recent.pop(place, None)


def _goes_on(entry: InboxEntry, now: float) -> bool:
    return abs(now - entry.last_seen) < GAP_SECONDS and entry.first_seen <= now <= entry.first_seen + LONGEST_SECONDS
