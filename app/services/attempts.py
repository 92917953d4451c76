"""Refused attempts. They are kept apart from the sightings, for as long as those, and are never attendance."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass

from app.errors import GalleryNotFound, StorageFull, StorageUnavailable
from app.services.recognition.questions import Refusal
from app.services.sightings.history import Period
from app.services.sightings.merge import GAP_SECONDS, UNNUMBERED
from app.services.sightings.recorder import Occasion
from app.services.sightings.times import in_utc
from app.storage import attempts, subjects
from app.storage.records import AttemptRow, GalleryRow
from app.storage.store import Store
from nearspan.schemas.attempts import Attempt

log = logging.getLogger("nearspan.sightings")


@dataclass(frozen=True)
class Attempts:
    store: Store

    def record(self, seen: GalleryRow, occasion: Occasion, refusals: Sequence[Refusal]) -> None:
        """The caller gets its refusal whether or not there is a place for this."""
        now = time.time()  # A time in the future would never expire.
        times = min(occasion.first_seen, now), min(occasion.last_seen, now)
        try:
            with self.store.changing(seen.id) as (connection, gallery):
                if times[1] < gallery.sightings_cutoff:
                    return
                named = {one for refusal in refusals for one in refusal[1:] if one is not None}
                erased = named - subjects.by_ids(connection, gallery.id, list(named)).keys()
                for refusal in dict.fromkeys(refusals):
                    if erased.isdisjoint(refusal[1:]):
                        row = AttemptRow(UNNUMBERED, *refusal, occasion.source, *times)
                        attempts.add(connection, gallery.id, row, GAP_SECONDS)
        except (GalleryNotFound, StorageFull, StorageUnavailable) as error:
            log.warning("a refused attempt could not be recorded", extra={"code": error.code})

    def page(
        self, gallery: GalleryRow, period: Period, name: str | None, source: str | None, before: int | None, limit: int
    ) -> list[Attempt]:
        """`name` is that of a subject who was shown or claimed. One that the gallery does not have has no attempts."""
        with self.store.database.read() as connection:
            subject = subjects.by_names(connection, gallery.id, [name]).get(name) if name else None
            if (name and not subject) or not gallery.keep_sightings_days:
                return []
            during = max(period.since or 0, gallery.sightings_cutoff), period.until
            rows = attempts.page(
                connection, gallery.id, during, (subject.id if subject else None, source), before, limit
            )
            ids = {one for row in rows for one in (row.subject_id, row.claimed_id) if one}
            known = subjects.by_ids(connection, gallery.id, list(ids))
        return [
            Attempt(
                id=gallery.public_id(row.id),
                cause=row.cause,
                subject=known[row.subject_id].name if row.subject_id else None,
                claimed=known[row.claimed_id].name if row.claimed_id else None,
                display_name=known[row.subject_id].display_name if row.subject_id else None,
                claimed_display_name=known[row.claimed_id].display_name if row.claimed_id else None,
                source=row.source,
                first_seen=in_utc(row.first_seen),
                last_seen=in_utc(row.last_seen),
            )
            for row in rows
        ]
