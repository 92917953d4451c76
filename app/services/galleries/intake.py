"""Putting a batch of samples into a gallery, for enrolment and import alike."""

import hashlib
import time
from collections import Counter
from collections.abc import Sequence
from typing import BinaryIO, NamedTuple, Self

from sqlalchemy import Connection

from app.errors import SubjectExpired
from app.services.galleries.shapes import Shapes
from app.storage import galleries, packs, samples, subjects
from app.storage.analyses import packed
from app.storage.packs import Values
from app.storage.records import GalleryRow, Pack, Subject, next_number
from app.storage.store import Store, new_key
from nearspan.core.domain import Box
from nearspan.errors import NearspanError
from nearspan.samples.regions import Region

DIGEST_BYTES = 16


def digest(data: bytes, box: Box | None = None) -> bytes:
    state = hashlib.sha256(data)
    if box:
        state.update(repr(tuple(box)).encode())
    return state.digest()[:DIGEST_BYTES]


class Arrival(NamedTuple):
    """A sample that is ready to be stored."""

    subject: str
    filename: str | None
    values: Values
    upload_digest: bytes  # Tells a retry from a new sample.
    content_digest: bytes  # Finds the same sample under another subject.
    created: float | None = None  # When it was first enrolled, if an export says so.
    analysis: bytes = b""

    @classmethod
    def of(
        cls, subject: str, filename: str | None, region: Region, upload: bytes = b"", created: float | None = None
    ) -> Self:
        content = digest(region.values.tobytes())
        return cls(subject, filename, region.values, upload or content, content, created, packed(region.analysis))

    @classmethod
    def of_rows(cls, subject: str, filename: str | None, vectors: Values) -> list[Self]:
        return [cls(subject, filename, row, (content := digest(row.tobytes())), content) for row in vectors]


class Admitted(NamedTuple):
    sample_id: int
    subject_id: int
    duplicate: bool


class Intake:
    """Sorts arrivals into new samples, duplicates and misfits. Nothing is stored until `commit`."""

    def __init__(
        self, connection: Connection, gallery: GalleryRow, arrivals: Sequence[Arrival], shape: tuple[int, ...] = ()
    ) -> None:
        self._connection, self._gallery = connection, gallery
        self._known = subjects.by_names(connection, gallery.id, list({arrival.subject for arrival in arrivals}))
        self._uploads = samples.uploads(connection, gallery.id, [subject.id for subject in self._known.values()])
        self._ids = {name: subject.id for name, subject in self._known.items()}
        self._first_id = next_number(gallery.last_sample)
        self._new: list[tuple[Admitted, Arrival]] = []
        self.new_subjects: list[str] = []
        self.shapes = Shapes(gallery.kind, gallery.shape or shape, [arrival.values.shape for arrival in arrivals])
        now = time.time()
        expired = {name: SubjectExpired.on(one.expires) for name, one in self._known.items() if one.is_expired_at(now)}
        self.outcomes: list[Admitted | NearspanError] = [
            self.shapes.misfits.get(arrival.values.shape) or expired.get(arrival.subject) or self._admit(arrival)
            for arrival in arrivals
        ]

    def _admit(self, arrival: Arrival) -> Admitted:
        subject_id = self._ids.get(arrival.subject)
        if subject_id is None:
            self.new_subjects.append(arrival.subject)
            subject_id = self._ids[arrival.subject] = self._gallery.last_subject + len(self.new_subjects)
        next_id = self._first_id + len(self._new)
        sample_id = self._uploads.setdefault((subject_id, arrival.upload_digest), next_id)
        admitted = Admitted(sample_id, subject_id, sample_id != next_id)
        if not admitted.duplicate:
            self._new.append((admitted, arrival))
        return admitted

    def commit(self, store: Store) -> GalleryRow:
        """Write the new samples, in the transaction that locked the gallery. Return the gallery as it then is."""
        connection, before = self._connection, self._gallery
        if not self._new:
            return before
        pack = Pack(new_key(before.id, "pack"), self._first_id, self._first_id + len(self._new) - 1)
        store.put(connection, pack.name, self._write)
        packs.add(connection, before.id, pack)
        samples.add(connection, self._rows(pack))
        added = Counter(admitted.subject_id for admitted, _ in self._new)
        grown = [known for known in self._known.values() if known.id in added]
        first_enrolled = sum(not known.samples for known in grown)
        shape = self.shapes.settled(lambda: samples.shapes(connection, before.id))
        gallery = galleries.change(
            connection,
            before,
            subjects=before.subjects + len(self.new_subjects) + first_enrolled,
            unenrolled=before.unenrolled - first_enrolled,
            samples=before.samples + len(self._new),
            last_subject=before.last_subject + len(self.new_subjects),
            last_sample=pack.last_sample,
            height=shape[0] if len(shape) > 1 else None,
            width=shape[-1],
        )
        ids = self._ids
        subjects.add(connection, gallery, [Subject(ids[name], name, added[ids[name]]) for name in self.new_subjects])
        subjects.set_counts(connection, gallery, {known.id: known.samples + added[known.id] for known in grown})
        return gallery

    def _write(self, file: BinaryIO) -> None:
        file.writelines(new.values.tobytes() + new.analysis for _, new in self._new)

    def _rows(self, pack: Pack) -> list[samples.NewRow]:
        rows, gallery_id, name, start, now = [], self._gallery.id, pack.name, 0, time.time()
        for (sample_id, subject_id, _), (_, filename, values, upload, content, created, analysis) in self._new:
            whose = gallery_id, sample_id, subject_id, filename, bytearray(upload), name, start
            rows.append(whose + packs.dimensions(values) + (created or now, len(analysis), bytearray(content)))
            start += values.nbytes + len(analysis)
        return rows
