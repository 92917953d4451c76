"""Putting a batch of samples into a gallery, for enrolment and import alike."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection

from app.services.galleries.uploads import check_fits
from app.storage import galleries, packs, samples, subjects
from app.storage.packs import Pack, Values
from app.storage.records import Gallery, Sample, Subject
from app.storage.store import Store, new_key
from nearspan.domain import Box
from nearspan.errors import InvalidRequest

DIGEST_BYTES = 16


def digest(data: bytes, box: Box | None = None) -> bytes:
    state = hashlib.sha256(data)
    if box:
        state.update(repr(tuple(box)).encode())
    return state.digest()[:DIGEST_BYTES]


@dataclass(frozen=True, slots=True)
class Arrival:
    """A sample that is ready to be stored."""

    subject: str
    filename: str | None
    values: Values
    upload_digest: bytes  # Tells a retry from a new sample.
    content_digest: bytes  # Finds the same sample under another subject.

    @classmethod
    def of(cls, subject: str, filename: str | None, values: Values, upload_digest: bytes | None = None) -> Self:
        content = digest(values.tobytes())
        return cls(subject, filename, values, upload_digest or content, content)


@dataclass(frozen=True, slots=True)
class Admitted:
    sample_id: int
    subject_id: int
    duplicate: bool


class Intake:
    """Sorts arrivals into new samples, duplicates and misfits. Nothing is stored until `commit`."""

    def __init__(
        self, connection: Connection, gallery: Gallery, arrivals: Sequence[Arrival], shape: tuple[int, ...] = ()
    ) -> None:
        self._connection, self._gallery = connection, gallery
        self._known = subjects.by_names(connection, gallery.id, list({arrival.subject for arrival in arrivals}))
        self._uploads = samples.uploads(connection, gallery.id, [subject.id for subject in self._known.values()])
        self._new_subjects: dict[str, int] = {}
        self._new: list[tuple[Admitted, Arrival]] = []
        self.shape = gallery.shape or shape or typical_shape([arrival.values.shape for arrival in arrivals])
        self.outcomes = [self._admit(arrival) for arrival in arrivals]

    def _admit(self, arrival: Arrival) -> Admitted | InvalidRequest:
        try:
            check_fits(arrival.values.shape, self.shape)
        except InvalidRequest as error:
            return error
        if known := self._known.get(arrival.subject):
            subject_id = known.id
        else:
            next_id = self._gallery.last_subject + len(self._new_subjects) + 1
            subject_id = self._new_subjects.setdefault(arrival.subject, next_id)
        if first := self._uploads.get((subject_id, arrival.upload_digest)):
            return Admitted(first, subject_id, duplicate=True)
        admitted = Admitted(self._gallery.last_sample + len(self._new) + 1, subject_id, duplicate=False)
        self._uploads[subject_id, arrival.upload_digest] = admitted.sample_id
        self._new.append((admitted, arrival))
        return admitted

    def commit(self, store: Store) -> Gallery:
        """Write the new samples, in the transaction that locked the gallery. Return the gallery as it then is."""
        connection, before = self._connection, self._gallery
        if not self._new:
            return before
        pack = Pack(new_key(before.id, "pack"), before.last_sample + 1, before.last_sample + len(self._new))
        store.blobs.put(pack.name, lambda file: file.writelines(arrival.values.tobytes() for _, arrival in self._new))
        gallery = galleries.change(
            connection,
            before,
            subjects=before.subjects + len(self._new_subjects),
            samples=before.samples + len(self._new),
            last_subject=before.last_subject + len(self._new_subjects),
            last_sample=pack.last_sample,
            height=self.shape[0] if len(self.shape) > 1 else None,
            width=self.shape[-1],
        )
        added = Counter(admitted.subject_id for admitted, _ in self._new)
        subjects.add(connection, gallery, [Subject(new, name, added[new]) for name, new in self._new_subjects.items()])
        grown = {known.id: known.samples + added[known.id] for known in self._known.values() if known.id in added}
        subjects.set_counts(connection, gallery, grown)
        packs.add(connection, gallery.id, pack)
        samples.add(connection, gallery.id, self._rows(pack), [arrival.content_digest for _, arrival in self._new])
        return gallery

    def _rows(self, pack: Pack) -> list[Sample]:
        rows, start = [], 0
        for admitted, arrival in self._new:
            place = (pack.name, start, *packs.dimensions(arrival.values))
            rows.append(
                Sample(admitted.sample_id, admitted.subject_id, arrival.filename, arrival.upload_digest, *place)
            )
            start += arrival.values.nbytes
        return rows


def typical_shape(shapes: Sequence[tuple[int, ...]]) -> tuple[int, ...]:
    """The median length of vectors, or the (height, width) of median aspect, so that one odd file sets neither."""
    ordered = sorted((shape[:2] for shape in shapes), key=lambda s: (s[-1] / s[0], s))
    return ordered[len(ordered) // 2] if ordered else ()
