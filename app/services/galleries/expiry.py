"""Retiring subjects when their dates pass.

By the machine's clock they lapse: they are no longer recognised, which is undone if the clock is set back. Their
samples are erased only by `clock.trusted_time`.
"""

import logging
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

from app.errors import GalleryNotFound
from app.services.galleries.erasure import Erasure
from app.services.rounds import in_rounds
from app.storage import clock, galleries, subjects
from app.storage.records import Key
from app.storage.store import Store
from nearspan.errors import SubjectNotFound

ROUND_SECONDS = 15.0
BY_DATE = Key("expires", "expires", "admin", None, 0.0)  # Who acts, in the audit trail.
log = logging.getLogger("nearspan.subjects")


@dataclass(frozen=True)
class Expiry:
    store: Store
    erasure: Erasure

    def keep_retiring(self, stopping: threading.Event) -> None:
        in_rounds(self.retire_due, ROUND_SECONDS, stopping, log, "subjects could not be retired")

    def retire_due(self) -> None:
        trusted = clock.trusted_time(self.store.database)
        with self.store.database.read() as connection:
            due = subjects.due(connection, time.time())
        for gallery_id, subject_id in due:
            with suppress(GalleryNotFound, SubjectNotFound):
                self._settle(gallery_id, subject_id, trusted)

    def _settle(self, gallery_id: int, subject_id: int, trusted: float) -> None:
        with self.store.reading(gallery_id) as (connection, gallery):
            seen = subjects.by_ids(connection, gallery_id, [subject_id]).get(subject_id)
        alike = (
            self.erasure.resemblance.visitors_like(gallery, seen.name) if seen and seen.is_expired_at(trusted) else []
        )
        with self.store.changing(gallery_id, urgent=True) as (connection, gallery):
            # Read again under the lock: an admin, or another server, may have been quicker.
            subject = subjects.by_ids(connection, gallery_id, [subject_id]).get(subject_id)
            if subject is None or subject.retired or subject != seen:
                return
            if subject.is_expired_at(trusted):
                self.erasure.retire_locked(connection, BY_DATE, gallery, subject, alike)
            elif subject.is_expired_at(time.time()) != (subject_id in subjects.lapsed(connection, gallery_id)):
                subjects.describe(connection, galleries.change(connection, gallery), [subject])
