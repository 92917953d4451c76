"""Telling that an unknown face is still the one of a moment ago, where no visitors are kept.

A kiosk sends several frames a second, and each would otherwise be a sighting of its own.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from app.services.sightings.merge import GAP_SECONDS
from app.services.sightings.visitor_groups import figures_of
from app.storage.inbox import Report
from app.storage.sightings import LONGEST_SECONDS
from nearspan.faces import FaceFinder
from nearspan.faces.clusters import Embeddings, linking_cosine

MOST_REMEMBERED = 32  # At one source.


class _Stranger(NamedTuple):
    embedding: Embeddings
    report: Report


@dataclass(frozen=True)
class Lingering:
    """It remembers each for a minute, in this process's memory alone."""

    finder: FaceFinder
    _recent: dict[tuple[int, str], list[_Stranger]] = field(default_factory=dict)

    def follow(self, reports: Sequence[Report], embeddings: Sequence[Embeddings | None]) -> list[Report]:
        """One request's reports. That of a stranger who lingers is their earlier one, made longer."""
        place, now = (reports[0].gallery_id, reports[0].source), reports[0].last_seen
        earlier = [one for one in self._recent.get(place, ()) if _goes_on(one.report, now)]
        least = linking_cosine(figures_of(self.finder), len(earlier))
        followed, present = [], []
        for report, embedding in zip(reports, embeddings, strict=True):
            if embedding is not None:
                cosines = [float(one.embedding @ embedding) for one in earlier]
                if cosines and max(cosines) >= least:
                    report = earlier.pop(cosines.index(max(cosines))).report._replace(last_seen=now)
                present.append(_Stranger(embedding, report))
            followed.append(report)
        self._recent[place] = [*earlier, *present][-MOST_REMEMBERED:]
        return followed

    def forget_departed(self) -> None:
        now = time.time()
        for place, strangers in self._recent.copy().items():
            strangers[:] = [one for one in strangers if _goes_on(one.report, now)]
            if not self._recent.get(place):
                self._recent.pop(place, None)


def _goes_on(report: Report, now: float) -> bool:
    return abs(now - report.last_seen) < GAP_SECONDS and report.first_seen <= now <= report.first_seen + LONGEST_SECONDS
