"""A gallery as flat lists of names and of samples, which is how CompreFace's callers see one."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from app.errors import SubjectExists
from app.services.galleries.metadata import MetadataChange
from app.storage import audit, samples, subjects
from app.storage.records import GalleryRow, Key, Sample
from app.storage.store import Store
from nearspan.core.domain import subject_name


@dataclass(frozen=True)
class OwnedSample:
    id: str
    subject: str


@dataclass(frozen=True)
class FlatLists:
    store: Store

    def names(self, gallery: GalleryRow) -> list[str]:
        """Every subject's, in the order in which they were made."""
        with self.store.database.read() as connection:
            return [name for _, name in sorted(subjects.names(connection, gallery.id).items()) if name]

    def add_subject(self, key: Key, seen: GalleryRow, name: str) -> str:
        """Make a subject with no samples. One who exists keeps their metadata."""
        name = subject_name(name)
        with self.store.changing(seen.id) as (connection, gallery):
            change = MetadataChange.of(connection, gallery, {name: {}}, keep_other_fields=True)
            if not change.created:
                raise SubjectExists("A subject has that name already.")
            audit.record(connection, key, "set_metadata", gallery.id, change.commit(connection, gallery).last_subject)
        return name

    def samples(self, seen: GalleryRow, name: str | None, skip: int, limit: int) -> tuple[list[OwnedSample], int]:
        """Some of one subject's samples, or of everybody's, in the order of enrolment, and how many there are."""
        with self.store.reading(seen.id) as (connection, gallery):
            if name is None:
                found, total = samples.in_order(connection, gallery.id, skip, limit), gallery.samples
            else:
                owner = [subject.id for subject in subjects.by_names(connection, gallery.id, [name]).values()]
                own = samples.of_subjects(connection, gallery.id, owner)
                found, total = own[skip : skip + limit], len(own)
            return _owned(connection, gallery, found), total

    def sample(self, seen: GalleryRow, number: int) -> OwnedSample:
        with self.store.reading(seen.id) as (connection, gallery):
            return _owned(connection, gallery, [samples.by_id(connection, gallery.id, number)])[0]


def _owned(connection: Connection, gallery: GalleryRow, found: Sequence[Sample]) -> list[OwnedSample]:
    owners = subjects.by_ids(connection, gallery.id, list({sample.subject_id for sample in found}))
    return [OwnedSample(gallery.sample_id(sample.id), owners[sample.subject_id].name) for sample in found]
