"""Recording answers: into the inbox while the caller waits, and from there into the catalogue, in batches."""

import logging
import threading
import time
import unicodedata
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Connection

from app.errors import GalleryNotFound, StorageFull, StorageUnavailable
from app.services.recognition.questions import Seen
from app.services.sightings.merge import UNNUMBERED, Numbers, merge_in
from app.services.sightings.recent_strangers import RecentStrangers
from app.services.sightings.visitor_groups import VisitorGroups
from app.storage import audit, galleries, subjects
from app.storage.inbox import Inbox
from app.storage.records import GalleryRow, InboxEntry, SightingRow
from app.storage.store import Store
from app.storage.visitors import pack_face
from nearspan.core.arrays import Floats
from nearspan.errors import InvalidRequest
from nearspan.samples.regions import Region
from nearspan.schemas.sightings import Direction

LONGEST_SOURCE = 200
MOST_AHEAD_SECONDS = 300  # Of a caller's clock.
ANSWERING_SECONDS = 0.02  # The first answer after a lull is merged as soon as it has been sent.
GATHER_SECONDS = 0.5  # Those that follow within this time share one transaction, whose cost is mostly fixed.
IDLE_SECONDS = 2.0  # How soon entries are found that a killed process has left.
log = logging.getLogger("nearspan.sightings")


def source_name(text: str) -> str:
    name = unicodedata.normalize("NFC", text).strip()
    if not 1 <= len(name) <= LONGEST_SOURCE or not name.isprintable():
        raise InvalidRequest(f"source: Give a name of 1 to {LONGEST_SOURCE} printable characters, such as door.")
    return name


class Occasion(NamedTuple):
    """Where and when a request's probes were seen."""

    source: str
    first_seen: float
    last_seen: float
    is_live: bool  # The caller gave no times, so this may be one frame of many.
    direction: Direction | None = None
    continued: bool = False  # Somebody who has been asked about already is still there.


def require_past(occasion: Occasion) -> None:
    if occasion.last_seen > time.time() + MOST_AHEAD_SECONDS:
        raise InvalidRequest("first_seen, last_seen: That time has not come yet. Check both machines' clocks.")


@dataclass(frozen=True)
class Recorder:
    store: Store
    inbox: Inbox
    visitor_groups: VisitorGroups
    recent_strangers: RecentStrangers
    _added: threading.Event = field(default_factory=threading.Event)
    _settling: threading.Lock = field(default_factory=threading.Lock)

    async def record(self, gallery: GalleryRow, occasion: Occasion, answers: Sequence[Seen]) -> bool:
        """False where the gallery keeps no sightings, or none as old as these."""
        if not answers or occasion.last_seen < gallery.sightings_cutoff:
            return False
        require_past(occasion)
        where = occasion.source, occasion.first_seen, occasion.last_seen
        entries = [
            InboxEntry(gallery.id, answer.subject_id, *where, answer.score, direction=occasion.direction)
            for answer in answers
        ]
        faces = [_typical(answer.stranger) for answer in answers]
        if any(faces) and gallery.keep_unknown_faces:
            entries = [
                one._replace(face=pack_face(face) if face else None) for one, face in zip(entries, faces, strict=True)
            ]
        elif any(faces) and occasion.is_live:
            entries = self.recent_strangers.follow(entries, [face.analysis if face else None for face in faces])
        await self.inbox.add(entries)
        if not self._added.is_set():
            self._added.set()
        return True

    def settle(self) -> None:
        """Whoever reads sightings does this first. With no room even in the reserve, they read what there is."""
        with suppress(StorageFull):
            self.merge_waiting()

    def reading(self) -> AbstractContextManager[Connection]:
        self.settle()
        return self.store.database.read()

    def merge_waiting(self) -> None:
        """Bring every answer given so far into the catalogue."""
        if not self.inbox.is_empty():
            with self._settling:
                self.inbox.drain(self._merge)

    def keep_settling(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            if self._added.wait(IDLE_SECONDS):
                stopping.wait(ANSWERING_SECONDS)
                self._added.clear()
            self.recent_strangers.forget_departed()
            try:
                self.settle()
            except StorageUnavailable:
                pass  # The entries stay in the inbox.
            except Exception:
                log.exception("sightings could not be recorded")
            stopping.wait(GATHER_SECONDS)

    def _merge(self, entries: list[InboxEntry]) -> None:
        gallery_of = attrgetter("gallery_id")
        for gallery_id, group in groupby(sorted(entries, key=gallery_of), gallery_of):
            own = list(group)
            with suppress(GalleryNotFound):
                try:
                    self._merge_gallery(gallery_id, own)
                except (StorageFull, StorageUnavailable):
                    if not any(entry.face for entry in own):
                        raise
                    # Where there is no place for pictures, the catalogue may still take the sightings.
                    self._merge_gallery(gallery_id, [entry._replace(face=None) for entry in own])

    def _merge_gallery(self, gallery_id: int, entries: list[InboxEntry]) -> None:
        has_faces = any(entry.face for entry in entries)
        # The inbox takes nothing once the disk is full, so what waits in it is little, and has been promised.
        with self.store.changing(gallery_id, urgent=not has_faces) as (connection, gallery):
            if not gallery.keep_sightings_days:
                return
            entries = _with_present_subjects(connection, gallery_id, entries)
            numbers = Numbers(gallery.last_sighting)
            visitor_ids: Sequence[int | None] = [None] * len(entries)
            if gallery.keep_unknown_faces and has_faces:
                visitor_ids = self.visitor_groups.place(connection, gallery, entries, numbers)
            answers = [
                SightingRow(
                    UNNUMBERED,
                    one.subject_id,
                    visitor_id,
                    one.source,
                    one.first_seen,
                    one.last_seen,
                    one.score,
                    one.direction,
                )
                for one, visitor_id in zip(entries, visitor_ids, strict=True)
            ]
            merge_in(connection, gallery_id, answers, numbers)
            galleries.count_sightings(connection, gallery, numbers.last)


def _with_present_subjects(connection: Connection, gallery_id: int, entries: list[InboxEntry]) -> list[InboxEntry]:
    """Since the answer, its subject may have been merged into another, or erased."""
    named = {entry.subject_id for entry in entries if entry.subject_id is not None}
    if not (gone := named - subjects.by_ids(connection, gallery_id, list(named)).keys()):
        return entries
    heirs = {merged: heir for (_, merged), heir in audit.merges(connection, [gallery_id]).items()}
    living = subjects.by_ids(connection, gallery_id, list(set(heirs.values())))
    return [
        entry._replace(subject_id=heirs[entry.subject_id]) if entry.subject_id in gone else entry
        for entry in entries
        if entry.subject_id not in gone or heirs.get(entry.subject_id) in living
    ]


def _embedding(frame: Region | None) -> Floats | None:
    return frame.analysis.embedding if frame and frame.analysis else None


def _typical(frames: Sequence[Region]) -> Region | None:
    """Of one person's frames that have embeddings, the one that is most like the others."""
    known = [(frame, values) for frame in frames if (values := _embedding(frame)) is not None]
    total = sum(values for _, values in known)
    return max(known, key=lambda pair: float(pair[1].dot(total)))[0] if known else None
