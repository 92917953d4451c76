"""Enrolling one subject's pictures or vectors, all or nothing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection

from app.services.galleries.intake import Admitted, Arrival, Intake, digest
from app.services.galleries.uploads import Upload, label
from app.services.models.indexes import Indexes
from app.services.models.training import Training
from app.storage import audit, packs, samples, subjects
from app.storage.records import Gallery, Key, Sample
from app.storage.store import Store
from nearspan.domain import Box, subject_name
from nearspan.errors import InvalidRequest, NearspanError, NotTrained
from nearspan.modalities import Modalities
from nearspan.regions import Region, as_vector

MOST_TWINS_NAMED = 3


@dataclass(frozen=True)
class EnrolledSample:
    id: str
    filename: str | None
    status: Literal["enrolled", "duplicate"]
    warnings: list[str]


@dataclass(frozen=True)
class Enrolled:
    subject: str
    samples: list[EnrolledSample]


@dataclass(frozen=True)
class Enrolment:
    store: Store
    indexes: Indexes
    training: Training
    modalities: Modalities

    def pictures(self, key: Key, gallery: Gallery, name: str, uploads: Sequence[Upload], box: Box | None) -> Enrolled:
        subject, arrivals, warnings = subject_name(name), [], []
        faces = self._faces_of(gallery, subject)
        for index, upload in enumerate(uploads):
            data = upload.read()
            fingerprint = digest(data, box)
            try:
                region = self._kept(gallery, faces.get(fingerprint)) or self.modalities[gallery.kind].sample(data, box)
            except NearspanError as error:
                raise error.about(label(upload.filename, index)) from None
            arrivals.append(Arrival.of(subject, upload.filename, region.values, fingerprint))
            warnings.append(list(region.warnings))
        return self._enrol(key, gallery, arrivals, warnings)

    def vectors(self, key: Key, gallery: Gallery, name: str, vectors: Sequence[Sequence[float]]) -> Enrolled:
        subject, arrivals = subject_name(name), []
        for index, values in enumerate(vectors):
            try:
                arrivals.append(Arrival.of(subject, None, as_vector(values)))
            except NearspanError as error:
                raise error.about(label(None, index)) from None
        return self._enrol(key, gallery, arrivals, [[] for _ in arrivals])

    def _faces_of(self, gallery: Gallery, name: str) -> dict[bytes, Sample]:
        """A subject's samples by their uploads, so that a resumed enrolment need not find their faces again."""
        if gallery.kind != "face":
            return {}
        with self.store.database.read() as connection:
            known = [subject.id for subject in subjects.by_names(connection, gallery.id, [name]).values()]
            return {sample.upload_digest: sample for sample in samples.of_subjects(connection, gallery.id, known)}

    def _kept(self, gallery: Gallery, sample: Sample | None) -> Region | None:
        return next(
            (Region(pixels) for _, pixels in packs.read(self.store, gallery.id, [sample] if sample else [])), None
        )

    def _enrol(self, key: Key, seen: Gallery, arrivals: Sequence[Arrival], warnings: list[list[str]]) -> Enrolled:
        lookalikes = self._lookalikes(seen, arrivals)
        with self.store.changing(seen.id) as (connection, before):
            intake = Intake(connection, before, arrivals)
            admitted: list[Admitted] = []
            for index, outcome in enumerate(intake.outcomes):
                if isinstance(outcome, NearspanError):
                    raise outcome.about(label(arrivals[index].filename, index))
                admitted.append(outcome)
            gallery = intake.commit(self.store)
            if added := gallery.samples - before.samples:
                audit.record(connection, key, "enroll", gallery.id, admitted[0].subject_id, samples=added)
                self.training.retrain_if_due(connection, gallery)
        self.indexes.catch_up(gallery)
        with self.store.database.read() as connection:
            twins = _twin_warnings(connection, gallery, arrivals, admitted[0].subject_id)
        answers = []
        for arrival, entry, own, twin, lookalike in zip(arrivals, admitted, warnings, twins, lookalikes, strict=True):
            status: Literal["enrolled", "duplicate"] = "duplicate" if entry.duplicate else "enrolled"
            sample_id = gallery.sample_id(entry.sample_id)
            answers.append(EnrolledSample(sample_id, arrival.filename, status, own + (twin or lookalike)))
        return Enrolled(arrivals[0].subject, answers)

    def _lookalikes(self, gallery: Gallery, arrivals: Sequence[Arrival]) -> list[list[str]]:
        """For each arrival, a warning if the active model takes it for another subject."""
        # A misfit is refused with its name later on, and an untrained gallery has no opinion.
        with suppress(NotTrained, InvalidRequest), self.indexes.of(gallery) as serving:
            regions = [serving.recognizer.modality.restored(arrival.values) for arrival in arrivals]
            return [
                [f"It matches the subject '{name}'. Check that they are not the same."]
                if name not in (None, arrivals[0].subject)
                else []
                for name in serving.recognizer.predict(regions)
            ]
        return [[] for _ in arrivals]


def _twin_warnings(connection: Connection, gallery: Gallery, arrivals: Sequence[Arrival], own: int) -> list[list[str]]:
    """For each arrival, a warning for each other subject who has the very same sample."""
    owners = samples.owners(connection, gallery.id, [arrival.content_digest for arrival in arrivals])
    others = [sorted(owners[arrival.content_digest] - {own})[:MOST_TWINS_NAMED] for arrival in arrivals]
    known = subjects.by_ids(connection, gallery.id, list({other for some in others for other in some}))
    warning = "The same sample is enrolled for the subject '{}'. Check which is right."
    return [[warning.format(known[other].name) for other in some] for some in others]
