"""What a gallery keeps of its sightings and for how long, and removing the rest."""

import logging
import math
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Unpack

from sqlalchemy import Connection

from app.services.galleries.erasure import Erasure
from app.services.rounds import in_rounds
from app.services.sightings.recorder import Recorder
from app.services.sightings.visitor_groups import forget_pictures
from app.storage import attempts, audit, clock, galleries, sightings, visitors
from app.storage.analysis_cache import AnalysisCache
from app.storage.records import GalleryRow, Key
from app.storage.store import ROWS_IN_RESERVE, Store
from nearspan.errors import InvalidRequest, NearspanError
from nearspan.faces import FaceFinder
from nearspan.recipes.kinds import Modalities
from nearspan.schemas.galleries import Keeping

EXPIRY_SECONDS = 15.0
REMOVED_AT_A_TIME = 10_000
log = logging.getLogger("nearspan.sightings")


@dataclass(frozen=True)
class Retention:
    store: Store
    recorder: Recorder
    erasure: Erasure
    modalities: Modalities
    finder: FaceFinder
    analyses: AnalysisCache

    def configure(self, key: Key, seen: GalleryRow, **wanted: Unpack[Keeping]) -> GalleryRow:
        """What is no longer to be kept is erased before this returns."""
        if wanted.get("keep_unknown_faces"):
            if not self.modalities[seen.kind].finds_faces:
                raise InvalidRequest("keep_unknown_faces: Only a gallery of the kind `face` has visitors.")
            self.finder.require_networks("Grouping unknown faces")
        self.recorder.settle()  # Answers that were given before now go by the settings of then.
        with self.store.changing(seen.id, urgent=True) as (connection, before):
            days = wanted.get("keep_sightings_days", before.keep_sightings_days) or None
            faces = wanted.get("keep_unknown_faces", bool(days and before.keep_unknown_faces))
            if faces and not days:
                raise InvalidRequest("keep_unknown_faces: Visitors expire with sightings. Set keep_sightings_days too.")
            if (days, faces) == (before.keep_sightings_days, before.keep_unknown_faces):
                return before
            values = {"keep_sightings_days": days, "keep_unknown_faces": faces}
            gallery = galleries.change(connection, before, **values)
            audit.record(connection, key, "keep_sightings", gallery.id, **values, **_loss(connection, before, gallery))
        if (days or 0) >= (before.keep_sightings_days or 0) and faces >= before.keep_unknown_faces:
            return gallery
        self._expire(gallery.id, clock.trusted_time(self.store.database))
        with self.store.changing(gallery.id, urgent=True) as (connection, gallery):
            self.erasure.clear_traces(connection, gallery)
            return galleries.live(galleries.by_id(connection, gallery.id))

    def keep_expiring(self, stopping: threading.Event) -> None:
        in_rounds(self._expire_all, EXPIRY_SECONDS, stopping, log, "sightings could not be expired")

    def _expire_all(self) -> None:
        now = clock.trusted_time(self.store.database)
        with self.store.database.read() as connection:
            recording = galleries.with_sightings(connection)
        for gallery in recording:
            with suppress(NearspanError):
                # Pictures that were replaced, or crowded out, are waiting for a sweep too.
                if self._expire(gallery.id, now) or gallery.keep_unknown_faces:
                    self.store.sweep(gallery.id)
        self.analyses.forget_erased()

    def _expire(self, gallery_id: int, now: float) -> bool:
        """Return whether anything has gone. Each batch is a transaction, so that other writers get their turns."""
        removed = False
        while True:
            with self.store.reading(gallery_id) as (connection, gallery):
                stale = visitors.any_before(connection, gallery_id, _pictures_cutoff(gallery, now))
                refused = attempts.expired(connection, gallery_id, gallery.cutoff_at(now), 1)
                if not (stale or refused or sightings.expired(connection, gallery_id, gallery.cutoff_at(now), 1)):
                    return removed
            with self.store.changing(gallery_id, urgent=True) as (connection, gallery):
                limit = ROWS_IN_RESERVE if self.store.is_full() else REMOVED_AT_A_TIME
                expired = sightings.expired(connection, gallery_id, gallery.cutoff_at(now), limit)
                sightings.remove(connection, gallery_id, expired)
                attempts.remove_some(connection, gallery_id, gallery.cutoff_at(now), limit)
                pictures = visitors.pictures(connection, gallery_id) if stale else []
                cutoff = _pictures_cutoff(gallery, now)
                kept, gone = [p for p in pictures if p.taken >= cutoff], [p for p in pictures if p.taken < cutoff]
                forget_pictures(connection, gallery_id, kept, gone)
            removed = True


def _loss(connection: Connection, before: GalleryRow, after: GalleryRow) -> dict[str, int]:
    """For the audit trail: how many sightings a shorter time erases."""
    if (after.keep_sightings_days or 0) >= (before.keep_sightings_days or 0):
        return {}
    return {"sightings": sightings.count_ending(connection, after.id, before.sightings_cutoff, after.sightings_cutoff)}


def _pictures_cutoff(gallery: GalleryRow, now: float) -> float:
    return gallery.cutoff_at(now) if gallery.keep_unknown_faces else math.inf
