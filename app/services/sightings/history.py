"""Reading sightings: as a list, and in the order of their recording."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo

from sqlalchemy import Connection

from app.services.sightings.recorder import Recorder
from app.services.sightings.times import in_utc
from app.storage import sightings, subjects
from app.storage.records import GalleryRow, SightingRow
from app.storage.sightings import Filter
from app.storage.store import Store
from nearspan.schemas.sightings import Sighting


@dataclass(frozen=True)
class Period:
    zone: tzinfo
    since: float | None = None
    until: float | None = None

    def start(self, gallery: GalleryRow) -> float:
        """What has expired is out of sight, whether or not it has been removed yet."""
        return max(self.since or 0, gallery.sightings_cutoff)


@dataclass(frozen=True)
class History:
    store: Store
    recorder: Recorder
    _started: int = field(default_factory=lambda: time.time_ns() // 1000)

    def page(
        self,
        gallery: GalleryRow,
        period: Period,
        wanted: tuple[str | None, str | None, str | None],
        before: tuple[float, int] | None,
        limit: int,
    ) -> list[Sighting]:
        """`wanted` is a subject, a visitor and a source. A name that the gallery does not have has no sightings."""
        name, visitor, source = wanted
        chosen = Filter(period.start(gallery), period.until, source=source)
        if visitor is not None:
            chosen = replace(chosen, visitor_id=gallery.number_in(visitor) or 0)
        with self.recorder.reading() as connection:
            if name is not None:
                subject = subjects.by_names(connection, gallery.id, [name]).get(name)
                chosen = replace(chosen, subject_id=subject.id if subject else 0)
            return presented(connection, gallery, sightings.page(connection, gallery.id, chosen, before, limit))

    def removed(self, gallery: GalleryRow, subject_id: int) -> list[Sighting]:
        """What corrections took from a subject, oldest first. No list shows these, but they are held."""
        with self.recorder.reading() as connection:
            rows = sightings.of_people(connection, gallery.id, "subject_id", [subject_id], gallery.sightings_cutoff)
            return presented(connection, gallery, [row for row in rows if row.correction == "removed"])

    def latest(self, gallery: GalleryRow) -> int:
        """The number after which every answer from now on will come."""
        self.recorder.settle()
        with self.store.reading(gallery.id) as (_, now):
            return now.last_sighting

    def resume_after(self, gallery: GalleryRow, received: int) -> int:
        """A reader who is ahead of the catalogue has outlived a restore, which came before this process started."""
        return received if received <= gallery.last_sighting else min(gallery.last_sighting, self._started)

    def following(self, gallery: GalleryRow, after: int, limit: int) -> tuple[list[Sighting], int]:
        """The next sightings in the order of their recording, and the number to go on from."""
        with self.store.reading(gallery.id) as (connection, now):
            rows = sightings.following(connection, gallery.id, after, limit)
            current = [row for row in rows if row.last_seen >= now.sightings_cutoff]
            return presented(connection, gallery, current), rows[-1].id if len(rows) == limit else now.last_sighting


def presented(connection: Connection, gallery: GalleryRow, rows: Sequence[SightingRow]) -> list[Sighting]:
    known = subjects.by_ids(connection, gallery.id, list({row.subject_id for row in rows if row.subject_id}))
    return [
        Sighting(
            id=gallery.public_id(row.id),
            subject=known[row.subject_id].name if row.subject_id else None,
            visitor=gallery.public_id(row.visitor_id) if row.visitor_id else None,
            source=row.source,
            first_seen=in_utc(row.first_seen),
            last_seen=in_utc(row.last_seen),
            score=row.score,
            direction=row.direction,
            display_name=known[row.subject_id].display_name if row.subject_id else None,
            correction=None if row.correction == "removed" else row.correction,
            note=row.note,
        )
        for row in rows
    ]
