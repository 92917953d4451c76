"""Looking at visitors, naming them and dismissing them."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from operator import methodcaller

from sqlalchemy import Connection

from app.errors import SampleNotFound, VisitorNotFound
from app.services.galleries.enrollment import Enrollment
from app.services.galleries.erasure import Erasure
from app.services.galleries.intake import Admitted
from app.services.sightings.merge import Numbers
from app.services.sightings.recorder import Recorder
from app.services.sightings.suggestions import Suggestions
from app.services.sightings.times import in_utc
from app.storage import audit, confirmations, galleries, packs, samples, sightings, subjects, visitors
from app.storage.blobs import BlobMissing
from app.storage.records import Confirmation, GalleryRow, Key, PictureRow
from app.storage.sightings import Presence
from app.storage.store import Store, new_key
from nearspan.files.png import encode_png
from nearspan.recipes.kinds import Modalities
from nearspan.samples.regions import Region
from nearspan.schemas.galleries import Enrolled
from nearspan.schemas.sightings import Visitor

MISSING = "This gallery has no visitor with that id. They may have been named, dismissed, or joined to another visitor."
CHANGED = "pictures: One of these is not the visitor's, or has been replaced by a newer one. Look at them again."
NOTHING_TO_UNDO = "No visitor with that id has been named, or their subject has since been merged, retired or erased."


@dataclass(frozen=True)
class Visitors:
    store: Store
    recorder: Recorder
    enrollment: Enrollment
    erasure: Erasure
    modalities: Modalities
    suggestions: Suggestions

    def page(self, gallery: GalleryRow, before: str, limit: int) -> list[Visitor]:
        """Newest first."""
        with self.recorder.reading() as connection:
            ids = visitors.page(connection, gallery.id, gallery.sightings_cutoff, gallery.number_in(before), limit)
            pictures = _pictures(connection, gallery, ids)
            found = _presented(connection, gallery, ids, pictures)
        return self._with_suggestions(gallery, found, pictures)

    def visitor(self, gallery: GalleryRow, visitor_id: str) -> Visitor:
        with self.recorder.reading() as connection:
            own = _pictures_of(connection, gallery, visitor_id)
            found = _presented(connection, gallery, [own[0].visitor_id], own)
        return self._with_suggestions(gallery, found, own)[0]

    def picture(self, gallery: GalleryRow, visitor_id: str, picture_id: str) -> bytes:
        """As PNG."""
        for picture in self._present(gallery, visitor_id):
            if picture.id == gallery.number_in(picture_id) and (face := self._face(gallery, visitor_id, picture)):
                return encode_png(face.values)
        raise VisitorNotFound(MISSING).about("No such picture")

    def enroll(
        self,
        key: Key,
        gallery: GalleryRow,
        visitor_id: str,
        name: str,
        shown: Collection[str] | None = None,
        compared_with: str | None = None,
    ) -> Enrolled:
        """In one transaction, their pictures become samples and their sightings the subject's.

        Only the pictures that were `shown` are enrolled, and only while the sample `compared_with` is that subject's.
        """
        self.recorder.settle()
        kept = self._faces(gallery, visitor_id, shown)
        regions = [self.modalities[gallery.kind].analysed(face) or face for face in kept.values()]

        def hand_over(connection: Connection, locked: GalleryRow, admitted: Sequence[Admitted]) -> None:
            number, subject_id = _remove_pictures(connection, locked, visitor_id), admitted[0].subject_id
            if compared_with is not None:
                found = samples.by_ids(connection, gallery.id, [gallery.sample_number(compared_with)])
                if [sample.subject_id for sample in found] != [subject_id]:
                    raise SampleNotFound("sample_id: It is no longer this subject's. Look at the visitor again.")
            new = [(one.sample_id, was.taken) for one, was in zip(admitted, kept, strict=True) if not one.duplicate]
            moved = confirmations.sightings_of(connection, gallery.id, number)
            confirmations.expire(connection, gallery.id, locked.sightings_cutoff)
            confirmations.add(connection, gallery.id, Confirmation(number, subject_id, time.time(), new, moved))
            sightings.hand_over(connection, gallery.id, "visitor_id", number, subject=subject_id)
            audit.record(connection, key, "enroll_visitor", gallery.id, subject_id, visitor=visitor_id)

        enrolled = self.enrollment.regions(key, gallery, name, regions, along=hand_over)
        self.store.sweep(gallery.id)
        return enrolled

    def unenroll(self, key: Key, seen: GalleryRow, visitor_id: str) -> str:
        """Undo `enroll`: its samples are the visitor's pictures again. Return the erasure's reference."""
        self.recorder.settle()
        with self.store.changing(seen.id) as (connection, gallery):
            if not (done := confirmations.take(connection, gallery.id, gallery.number_in(visitor_id) or 0)):
                raise VisitorNotFound(NOTHING_TO_UNDO)
            taken, subject = (
                dict(done.samples),
                subjects.by_ids(connection, gallery.id, [done.subject_id])[done.subject_id],
            )
            gone = samples.by_ids(connection, gallery.id, list(taken))
            fresh = [one for one in gone if gallery.keep_unknown_faces and taken[one.id] >= gallery.sightings_cutoff]
            numbers = Numbers(gallery.last_sighting)
            for sample, pixels, analysis in packs.read(self.store, gallery.id, fresh):
                picture = PictureRow(next(numbers), done.visitor_id, new_key(gallery.id, "face"), taken[sample.id])
                face = visitors.pack_face(Region(pixels, analysis=analysis))
                self.store.put(connection, picture.file, methodcaller("write", face))
                visitors.add(connection, gallery.id, picture)
            galleries.count_sightings(connection, gallery, numbers.last)
            confirmations.hand_back(connection, gallery.id, done, done.visitor_id if fresh else None)
            details = {"visitor": visitor_id, "sample_ids": [gallery.sample_id(sample.id) for sample in gone]}
            if gone:
                details["erase_job"] = self.erasure.take_back(connection, gallery, subject, gone)
            return audit.record(connection, key, "unenroll_visitor", gallery.id, subject.id, **details)

    def dismiss(self, key: Key, seen: GalleryRow, visitor_id: str) -> str:
        """Erase their pictures and their sightings. Return the erasure's reference."""
        self.recorder.settle()
        with self.store.changing(seen.id, urgent=True) as (connection, gallery):
            sightings.erase(connection, gallery.id, "visitor_id", _remove_pictures(connection, gallery, visitor_id))
            details = {"visitor": visitor_id, "erase_job": self.erasure.clear_traces(connection, gallery)}
            return audit.record(connection, key, "delete_visitor", gallery.id, **details)

    def _with_suggestions(self, gallery: GalleryRow, found: list[Visitor], pictures: list[PictureRow]) -> list[Visitor]:
        likely = {gallery.public_id(own): one for own, one in self.suggestions.of(gallery, pictures).items()}
        return [replace(visitor, suggestion=likely.get(visitor.id)) for visitor in found]

    def _faces(self, gallery: GalleryRow, visitor_id: str, shown: Collection[str] | None) -> dict[PictureRow, Region]:
        while True:
            pictures = [
                one for one in self._present(gallery, visitor_id) if not shown or gallery.public_id(one.id) in shown
            ]
            if shown and len(pictures) < len(set(shown)):
                raise VisitorNotFound(CHANGED)
            faces = {picture: face for picture in pictures if (face := self._face(gallery, visitor_id, picture))}
            if len(faces) == len(pictures):
                return faces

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
