"""Looking at visitors, naming them and dismissing them."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from app.errors import VisitorNotFound
from app.services.galleries.enrollment import Enrollment
from app.services.galleries.erasure import Erasure
from app.services.sightings.recorder import Recorder
from app.services.sightings.times import in_utc
from app.storage import audit, sightings, visitors
from app.storage.blobs import BlobMissing
from app.storage.records import GalleryRow, Key, PictureRow
from app.storage.sightings import Presence
from app.storage.store import Store
from nearspan.files.png import encode_png
from nearspan.recipes.kinds import Modalities
from nearspan.samples.regions import Region
from nearspan.schemas.galleries import Enrolled
from nearspan.schemas.sightings import Visitor

MISSING = "This gallery has no visitor with that id. They may have been named, dismissed, or joined to another visitor."


@dataclass(frozen=True)
class Visitors:
    store: Store
    recorder: Recorder
    enrollment: Enrollment
    erasure: Erasure
    modalities: Modalities

    def page(self, gallery: GalleryRow, before: str, limit: int) -> list[Visitor]:
        """Newest first."""
        with self.recorder.reading() as connection:
            ids = visitors.page(connection, gallery.id, gallery.sightings_cutoff, gallery.number_in(before), limit)
            return _presented(connection, gallery, ids, _pictures(connection, gallery, ids))

    def visitor(self, gallery: GalleryRow, visitor_id: str) -> Visitor:
        with self.recorder.reading() as connection:
            own = _pictures_of(connection, gallery, visitor_id)
            return _presented(connection, gallery, [own[0].visitor_id], own)[0]

    def picture(self, gallery: GalleryRow, visitor_id: str, picture_id: str) -> bytes:
        """As PNG."""
        for picture in self._present(gallery, visitor_id):
            if picture.id == gallery.number_in(picture_id) and (face := self._face(gallery, visitor_id, picture)):
                return encode_png(face.values)
        raise VisitorNotFound(MISSING).about("No such picture")

    def enroll(self, key: Key, gallery: GalleryRow, visitor_id: str, name: str) -> Enrolled:
        """In one transaction, their pictures become samples and their sightings the subject's."""
        self.recorder.settle()
        kept: list[Region] = []
        while not kept:
            pictures = self._present(gallery, visitor_id)
            kept = [face for picture in pictures if (face := self._face(gallery, visitor_id, picture))]
        regions = [self.modalities[gallery.kind].analysed(face) or face for face in kept]

        def hand_over(connection: Connection, locked: GalleryRow, subject_id: int) -> None:
            number = _remove_pictures(connection, locked, visitor_id)
            sightings.hand_over(connection, gallery.id, "visitor_id", number, subject=subject_id)
            audit.record(connection, key, "enroll_visitor", gallery.id, subject_id, visitor=visitor_id)

        enrolled = self.enrollment.regions(key, gallery, name, regions, along=hand_over)
        self.store.sweep(gallery.id)
        return enrolled

    def dismiss(self, key: Key, seen: GalleryRow, visitor_id: str) -> str:
        """Erase their pictures and their sightings. Return the erasure's reference."""
        self.recorder.settle()
        with self.store.changing(seen.id, urgent=True) as (connection, gallery):
            sightings.erase(connection, gallery.id, "visitor_id", _remove_pictures(connection, gallery, visitor_id))
            details = {"visitor": visitor_id, "erase_job": self.erasure.clear_traces(connection, gallery)}
            return audit.record(connection, key, "delete_visitor", gallery.id, **details)

    def _present(self, gallery: GalleryRow, visitor_id: str) -> list[PictureRow]:
        with self.store.database.read() as connection:
            return _pictures_of(connection, gallery, visitor_id)

    def _face(self, gallery: GalleryRow, visitor_id: str, picture: PictureRow) -> Region | None:
        """None if the picture has just been replaced."""
        try:
            return visitors.read_face(self.store.blobs, picture.file)
        except BlobMissing:
            if picture in self._present(gallery, visitor_id):
                raise
            return None


def _remove_pictures(connection: Connection, gallery: GalleryRow, visitor_id: str) -> int:
    """Return the visitor's number. The gallery is locked, so only one of those who name or dismiss them succeeds."""
    number = _pictures_of(connection, gallery, visitor_id)[0].visitor_id
    visitors.remove(connection, gallery.id, visitors.pictures(connection, gallery.id, [number]))
    return number


def _pictures(connection: Connection, gallery: GalleryRow, ids: Sequence[int]) -> list[PictureRow]:
    return [one for one in visitors.pictures(connection, gallery.id, ids) if one.taken >= gallery.sightings_cutoff]


def _pictures_of(connection: Connection, gallery: GalleryRow, visitor_id: str) -> list[PictureRow]:
    if own := _pictures(connection, gallery, [gallery.number_in(visitor_id) or 0]):
        return own
    raise VisitorNotFound(MISSING)


def _presented(
    connection: Connection, gallery: GalleryRow, ids: Sequence[int], pictures: list[PictureRow]
) -> list[Visitor]:
    present = sightings.visitors_present(connection, gallery.id, ids, gallery.sightings_cutoff)
    shown: dict[int, list[str]] = {own: [] for own in ids}
    for picture in pictures:
        shown[picture.visitor_id].append(gallery.public_id(picture.id))
        present.setdefault(picture.visitor_id, Presence(picture.taken, picture.taken, 0))
    return [
        Visitor(gallery.public_id(own), seen.sightings, in_utc(seen.first_seen), in_utc(seen.last_seen), shown[own])
        for own in ids
        if (seen := present.get(own))
    ]
