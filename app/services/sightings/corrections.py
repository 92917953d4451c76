"""An admin's corrections. What one takes away stays as a `removed` row, so that no repeat of the answer restores it."""

from dataclasses import dataclass
from typing import Unpack

from sqlalchemy import Connection

from app.errors import SightingNotFound
from app.services.sightings.history import presented
from app.services.sightings.merge import UNNUMBERED
from app.services.sightings.recorder import Occasion, Recorder, require_past
from app.services.sightings.times import in_utc
from app.storage import audit, galleries, sightings, subjects
from app.storage.records import GalleryRow, Key, SightingRow, next_number
from app.storage.store import Store
from nearspan.errors import InvalidRequest
from nearspan.schemas.sightings import Sighting, SightingChanges


@dataclass(frozen=True)
class Corrections:
    store: Store
    recorder: Recorder

    def add(self, key: Key, seen: GalleryRow, name: str, occasion: Occasion, note: str | None) -> Sighting:
        """Repeating it adds nothing."""
        require_past(occasion)
        with self.store.changing(seen.id) as (connection, gallery):
            if not gallery.keep_sightings_days:
                raise InvalidRequest("This gallery keeps no sightings. Set keep_sightings_days first.")
            if occasion.last_seen < gallery.sightings_cutoff:
                days = f"{gallery.keep_sightings_days:g}"
                raise InvalidRequest(f"first_seen: That time has expired. Sightings are kept for {days} days.")
            subject_id = subjects.by_name(connection, gallery.id, name).id
            where = occasion.source, occasion.first_seen, occasion.last_seen
            wanted = SightingRow(UNNUMBERED, subject_id, None, *where, None, occasion.direction, "added", note)
            alike = sightings.starting_at(connection, gallery.id, [occasion.first_seen])
            if not (row := next((one for one in alike if one._replace(id=UNNUMBERED) == wanted), None)):
                row = _insert(connection, gallery, wanted)
                _record(connection, key, "add_sighting", gallery, row)
            return presented(connection, gallery, [row])[0]

    def change(self, key: Key, seen: GalleryRow, sighting_id: str, **changes: Unpack[SightingChanges]) -> Sighting:
        self.recorder.settle()
        with self.store.changing(seen.id) as (connection, gallery):
            old = _find(connection, gallery, sighting_id)
            row = old._replace(direction=changes.get("direction", old.direction), note=changes.get("note", old.note))
            if "subject" in changes:
                subject_id = subjects.by_name(connection, gallery.id, changes["subject"]).id
                if subject_id != old.subject_id:  # The score was somebody else's.
                    row = row._replace(subject_id=subject_id, visitor_id=None, score=None)
            if row != old:
                row = row._replace(correction=old.correction or "changed")
                sightings.rewrite(connection, gallery.id, row)
                _insert(connection, gallery, _removed(old))
                was = {"was_subject_id": old.subject_id, "was_direction": old.direction}
                _record(connection, key, "change_sighting", gallery, row, **was)
            return presented(connection, gallery, [row])[0]

    def remove(self, key: Key, seen: GalleryRow, sighting_id: str) -> None:
        self.recorder.settle()
        with self.store.changing(seen.id, urgent=True) as (connection, gallery):
            row = _find(connection, gallery, sighting_id)
            sightings.rewrite(connection, gallery.id, _removed(row))
            _record(connection, key, "remove_sighting", gallery, row)


def _find(connection: Connection, gallery: GalleryRow, sighting_id: str) -> SightingRow:
    row = sightings.find(connection, gallery.id, gallery.number_in(sighting_id) or UNNUMBERED)
    if row is None or row.last_seen < gallery.sightings_cutoff:
        raise SightingNotFound("This gallery has no sighting with that id. It may have expired, or been removed.")
    return row


def _removed(row: SightingRow) -> SightingRow:
    return row._replace(correction="removed", note=None)


def _insert(connection: Connection, gallery: GalleryRow, row: SightingRow) -> SightingRow:
    row = row._replace(id=next_number(gallery.last_sighting))
    sightings.add(connection, gallery.id, [row])
    galleries.count_sightings(connection, gallery, row.id)
    return row


def _record(
    connection: Connection, key: Key, action: str, gallery: GalleryRow, row: SightingRow, **was: object
) -> None:
    """The note stays out of the trail: it may name somebody, and the trail outlasts their erasure."""
    which = {"sighting": gallery.public_id(row.id), "first_seen": in_utc(row.first_seen), "direction": row.direction}
    audit.record(connection, key, action, gallery.id, row.subject_id, **which, **was)
