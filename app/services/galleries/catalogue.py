"""Making and browsing galleries, and looking after their subjects."""

import time
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Unpack

from sqlalchemy import Connection

from app.errors import Forbidden, SampleNotFound, SubjectExists, SubjectExpired
from app.services.galleries.amendments import Amendment, tell_imports
from app.services.galleries.metadata import MetadataChange, checked
from app.services.galleries.preconditions import ALWAYS, Precondition, etag_of
from app.storage import attempts, audit, galleries, packs, samples, sightings, subjects
from app.storage.records import GalleryRow, Key, Metadata, Subject
from app.storage.store import Store
from nearspan.core.display_names import name_in
from nearspan.core.domain import Kind, subject_name
from nearspan.files.png import encode_png
from nearspan.schemas.galleries import SampleEntry, SubjectDetail, SubjectEntry, SubjectUpdate


def check_reach(key: Key, gallery: str) -> None:
    if not key.reaches(gallery):
        raise Forbidden("This key is limited to other galleries. Ask an admin for one that covers this one.")


@dataclass(frozen=True)
class Catalogue:
    store: Store

    def create(self, key: Key, name: str, kind: Kind) -> GalleryRow:
        check_reach(key, name)
        self.store.require_room()
        with self.store.database.write() as connection:
            gallery = galleries.create(connection, name, kind)
            audit.record(connection, key, "create_gallery", gallery.id, kind=kind)
        return gallery

    def gallery(self, key: Key, name: str) -> GalleryRow:
        check_reach(key, name)
        with self.store.database.read() as connection:
            return galleries.by_name(connection, name)

    def galleries(self, key: Key, after: str, limit: int) -> list[GalleryRow]:
        with self.store.database.read() as connection:
            return galleries.page(connection, key.galleries, after, limit)

    def subjects(self, gallery: GalleryRow, search: str, like: str, after: str, limit: int) -> list[SubjectEntry]:
        with self.store.database.read() as connection:
            found = subjects.page(connection, gallery.id, search, after, limit, like)
            first = samples.first_of_each(connection, gallery.id, [subject.id for subject in found])
        return [
            SubjectEntry(
                name, metadata or {}, count, gallery.sample_id(first[own]) if count else None, shown, expires, retired
            )
            for own, name, count, metadata, shown, expires, retired in found
        ]

    def subject(self, gallery: GalleryRow, name: str) -> SubjectDetail:
        with self.store.database.read() as connection:
            return _detail(connection, gallery, name)

    def set_metadata(
        self, key: Key, seen: GalleryRow, name: str, metadata: Metadata, only_if: Precondition = ALWAYS
    ) -> SubjectDetail:
        """Replace a subject's metadata. One who does not exist is made, with no samples, and named by it."""
        name, metadata = subject_name(name), checked(metadata)
        with self.store.changing(seen.id) as (connection, before):
            only_if.check(connection, before, name)
            change = MetadataChange.of(connection, before, {name: metadata}, keep_other_fields=False)
            named = [one._replace(display_name=name_in(metadata)) for one in change.created]
            gallery = replace(change, created=named).commit(connection, before)
            if gallery != before:
                subject = subjects.by_name(connection, gallery.id, name)
                audit.record(connection, key, "set_metadata", gallery.id, subject.id)
            return _detail(connection, gallery, name)

    def update(
        self,
        key: Key,
        seen: GalleryRow,
        name: str,
        new_name: str | None = None,
        merge: bool = False,
        prefer: Collection[str] = (),
        only_if: Precondition = ALWAYS,
        **fields: Unpack[SubjectUpdate],
    ) -> SubjectDetail:
        """Where a new name is taken and `merge` allows it, the subject's samples go to its owner, who gets `fields`."""
        with self.store.changing(seen.id) as (connection, gallery):
            only_if.check(connection, gallery, name)
            if new_name is not None:
                name = _rename(connection, key, gallery, name, subject_name(new_name), merge, prefer)
                gallery = galleries.live(galleries.by_id(connection, gallery.id))
            subject = subjects.by_name(connection, gallery.id, name)
            if (changed := subject._replace(**fields)) != subject:
                subjects.describe(connection, galleries.change(connection, gallery), [changed])
                if changed.display_name != subject.display_name:
                    audit.record(connection, key, "set_display_name", gallery.id, subject.id)
                if changed.expires != subject.expires:
                    audit.record(connection, key, "set_expires", gallery.id, subject.id, expires=changed.expires)
            return _detail(connection, gallery, name)

    def image(self, gallery: GalleryRow, sample_id: str) -> bytes:
        """A sample's region, as PNG."""
        with self.store.database.read() as connection:
            sample = samples.by_id(connection, gallery.id, gallery.sample_number(sample_id))
        for stored in packs.read(self.store, gallery.id, [sample] if sample.height else []):
            return encode_png(stored.values)
        raise SampleNotFound("That sample has no picture. Vectors come out with the gallery's export.")


def _detail(connection: Connection, gallery: GalleryRow, name: str) -> SubjectDetail:
    subject = subjects.by_name(connection, gallery.id, name)
    found = samples.of_subjects(connection, gallery.id, [subject.id])
    entries = [SampleEntry(gallery.sample_id(sample.id), sample.filename, sample.created) for sample in found]
    return SubjectDetail(
        name,
        subject.metadata or {},
        entries,
        subject.display_name,
        subject.expires,
        subject.retired,
        etag_of(gallery, subject),
    )


def _rename(
    connection: Connection,
    key: Key,
    gallery: GalleryRow,
    name: str,
    new_name: str,
    merge: bool,
    prefer: Collection[str],
) -> str:
    subject = subjects.by_name(connection, gallery.id, name)
    owner = subjects.by_names(connection, gallery.id, [new_name]).get(new_name)
    if owner is None:
        subjects.describe(connection, galleries.change(connection, gallery), [subject._replace(name=new_name)])
        audit.record(connection, key, "rename_subject", gallery.id, subject.id)
    elif owner != subject:
        if not merge:
            raise SubjectExists('Another subject has that name. Add "merge": true if they are the same.')
        dropped = _merge(connection, gallery, subject, owner, prefer)
        audit.record(
            connection,
            key,
            "merge_subject",
            gallery.id,
            owner.id,
            merged=subject.id,
            **({"values_dropped": dropped} if dropped else {}),
        )
    tell_imports(connection, gallery.id, Amendment(name, new_name))
    return new_name


def _merge(
    connection: Connection, gallery: GalleryRow, source: Subject, target: Subject, prefer: Collection[str]
) -> int:
    """A sample that both have is kept once. Where their details disagree, the target's stay, but for those in `prefer`.

    Return how many details disagreed.
    """
    if source.samples and target.is_expired_at(time.time()):
        raise SubjectExpired.on(target.expires)
    # The consent for the source's samples runs out no later for their being moved.
    dates = [date for date in (target.expires, source.samples and source.expires) if date]
    retired = source.retired and target.retired and max(source.retired, target.retired)
    ours, theirs = source.metadata or {}, target.metadata or {}
    given = {field: value for field, value in theirs.items() if value not in ("", None)}
    disputed = {field for field, value in ours.items() if value not in ("", None) and given.get(field, value) != value}
    metadata = checked(theirs | ours | {field: given[field] for field in given.keys() - disputed.intersection(prefer)})
    copies = samples.copies(connection, gallery.id, [source.id, target.id])
    both_enrolled = bool(source.samples and target.samples)
    gallery = galleries.change(
        connection,
        gallery,
        subjects=gallery.subjects - both_enrolled,
        unenrolled=gallery.unenrolled - (not both_enrolled),
        samples=gallery.samples - len(copies),
    )
    if copies:
        samples.remove(connection, gallery.id, [sample.id for sample in copies])
        packs.taint(connection, gallery.id, copies)  # So the erasure of the sample that stays removes its copy too.
    moved = [sample.id for sample in samples.of_subjects(connection, gallery.id, [source.id])]
    samples.give_to(connection, gallery.id, moved, target.id)
    sightings.hand_over(connection, gallery.id, "subject_id", source.id, subject=target.id)
    attempts.hand_over(connection, gallery.id, source.id, target.id)
    subjects.remove(connection, gallery, source.id)
    subjects.set_counts(connection, gallery, {target.id: target.samples + source.samples - len(copies)})
    name, expires = target.display_name or source.display_name, min(dates, default=None)
    merged = target._replace(metadata=metadata, display_name=name, expires=expires, retired=retired)
    subjects.describe(connection, gallery, [merged])
    return len(disputed)
