"""Reading sightings: as a list, in the order of their recording, and as each day's attendance."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta, tzinfo
from itertools import islice

from sqlalchemy import Connection

from app.services.sightings.recorder import Recorder
from app.services.sightings.times import in_utc, in_zone, start_of
from app.services.spreadsheets import csv_lines, inert
from app.storage import sightings, subjects
from app.storage.records import GalleryRow, SightingRow
from app.storage.sightings import Filter
from app.storage.store import Store
from nearspan.schemas.sightings import Attendance, Sighting

RESOLUTION_SECONDS = 0.001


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
            return _presented(connection, gallery, sightings.page(connection, gallery.id, chosen, before, limit))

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
            return _presented(connection, gallery, current), rows[-1].id if len(rows) == limit else now.last_sighting

    def attendance(
        self, gallery: GalleryRow, period: Period, after: tuple[date, str] | None, limit: int
    ) -> list[Attendance]:
        """By day and then by name."""
        if after:
            period = replace(period, since=max(period.since or 0, start_of(after[0], period.zone)))
        passed = (after[0].isoformat(), after[1]) if after else ("", "")
        with self.recorder.reading() as connection:
            rows = _attendance(connection, gallery, period)
            return list(islice((row for row in rows if (row.date, row.subject) > passed), limit))

    def attendance_csv(self, gallery: GalleryRow, period: Period) -> bytes:
        """With a byte order mark, without which Excel takes UTF-8 for its own code page."""
        with self.recorder.reading() as connection:
            rows = _attendance(connection, gallery, period)
            cells = ((row.date, inert(row.subject), row.first_seen, row.last_seen, row.sightings) for row in rows)
            return (csv_lines([list(Attendance.__dataclass_fields__)]) + csv_lines(cells)).encode("utf-8-sig")


def _presented(connection: Connection, gallery: GalleryRow, rows: Sequence[SightingRow]) -> list[Sighting]:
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
        )
        for row in rows
    ]


def _attendance(connection: Connection, gallery: GalleryRow, period: Period) -> Iterator[Attendance]:
    """A sighting that runs over midnight, or over an end of the period, counts up to there and from there on."""
    zone, until, start = period.zone, period.until or float("inf"), period.start(gallery)
    names: dict[int, str] = {}
    while (first := sightings.next_time(connection, gallery.id, start)) is not None and first < until:
        day = datetime.fromtimestamp(first, zone).date()
        if start_of(day + timedelta(days=1), zone) <= first:  # The clocks were set back over midnight.
            day += timedelta(days=1)
        end = min(start_of(day + timedelta(days=1), zone), until)
        present = sightings.subjects_present(connection, gallery.id, first, end)
        unnamed = subjects.by_ids(connection, gallery.id, list(present.keys() - names.keys()))
        names |= {own: subject.name for own, subject in unnamed.items()}
        for own in sorted(present, key=names.__getitem__):
            came, left = max(present[own].first_seen, first), min(present[own].last_seen, end - RESOLUTION_SECONDS)
            yield Attendance(
                day.isoformat(), names[own], in_zone(came, zone), in_zone(left, zone), present[own].sightings
            )
        start = end
