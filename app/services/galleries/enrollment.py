"""Enrolling one subject's pictures or vectors, all or nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

from numpy.typing import ArrayLike
from sqlalchemy import Connection

from app.services.galleries import review
from app.services.galleries.chosen_faces import tell_reports
from app.services.galleries.intake import Admitted, Arrival, Intake, digest
from app.services.galleries.review import Held
from app.services.galleries.uploads import Upload, label
from app.services.models.indexes import Indexes
from app.services.models.trainer import Trainer
from app.storage import audit
from app.storage.records import GalleryRow, Key
from app.storage.store import Store
from nearspan.comparison.consistency import Choice, choose
from nearspan.core.domain import Box, Caution, subject_name
from nearspan.core.names import similar_name_caution
from nearspan.errors import NearspanError
from nearspan.recipes.kinds import Candidates, Modalities
from nearspan.samples.regions import Region, as_vector
from nearspan.schemas.galleries import Enrolled, EnrolledSample

# More work for an enrolment's own transaction. It gets the locked gallery and the samples; raising undoes it all.
Along = Callable[[Connection, GalleryRow, Sequence[Admitted]], None]


@dataclass(frozen=True)
class Enrollment:
    store: Store
    indexes: Indexes
    training: Trainer
    modalities: Modalities

    def pictures(
        self, key: Key, gallery: GalleryRow, name: str, uploads: Sequence[Upload], box: Box | None
    ) -> Enrolled:
        subject, modality = subject_name(name), self.modalities[gallery.kind]
        held = cache(partial(Held.of, self.store, gallery, modality, subject))
        found, digests = [], []
        for index, upload in enumerate(uploads):
            data = upload.read()
            digests.append(digest(data, box))
            kept = held().region_of(digests[-1]) if modality.searches_photos else None
            try:
                found.append(Candidates([kept]) if kept else modality.candidates(data, box))
            except NearspanError as error:
                raise error.about(label(upload.filename, index)) from None
            if modality.finds_faces and not kept:
                digests[-1], found[-1] = held().as_chosen(data, digests[-1], found[-1])
        choices, arrivals = [], []
        for index, choice in enumerate(choose(modality, found, lambda: held().others(digests))):
            if isinstance(choice, NearspanError):
                raise choice.about(label(uploads[index].filename, index))
            choices.append(choice)
            arrivals.append(Arrival.of(subject, uploads[index].filename, choice.region, digests[index]))
        return self._enroll(key, gallery, arrivals, choices, box=box if modality.searches_photos else None)

    def vectors(self, key: Key, gallery: GalleryRow, name: str, vectors: Sequence[ArrayLike]) -> Enrolled:
        regions = []
        for index, values in enumerate(vectors):
            try:
                regions.append(Region(as_vector(values)))
            except NearspanError as error:
                raise error.about(label(None, index)) from None
        return self.regions(key, gallery, name, regions)

    def regions(
        self, key: Key, gallery: GalleryRow, name: str, regions: Sequence[Region], along: Along | None = None
    ) -> Enrolled:
        """Enrol what has been cut out already. The same region again is a duplicate."""
        subject, choices = subject_name(name), [Choice(region, [], []) for region in regions]
        arrivals = [Arrival.of(subject, None, choice.region) for choice in choices]
        return self._enroll(key, gallery, arrivals, choices, along)

    def _enroll(
        self,
        key: Key,
        seen: GalleryRow,
        arrivals: Sequence[Arrival],
        choices: Sequence[Choice],
        along: Along | None = None,
        box: Box | None = None,
    ) -> Enrolled:
        subject = arrivals[0].subject
        lookalikes = review.lookalikes(self.indexes, seen, [c.region for c in choices], [subject] * len(choices))
        with self.store.changing(seen.id) as (connection, before):
            intake = Intake(connection, before, arrivals)
            admitted: list[Admitted] = []
            for index, outcome in enumerate(intake.outcomes):
                if isinstance(outcome, NearspanError):
                    raise outcome.about(label(arrivals[index].filename, index))
                admitted.append(outcome)
            cautions = {place: [caution] for place, caution in lookalikes.items()}
            cautions |= review.twins(connection, before, arrivals, {})
            review.add_odd_shape(cautions, before, intake, arrivals)
            for others in review.similar_names(connection, before, intake.new_subjects).values():
                cautions.setdefault(0, []).append(similar_name_caution(others))
            gallery = intake.commit(self.store)
            if added := gallery.samples - before.samples:
                audit.record(connection, key, "enroll", gallery.id, admitted[0].subject_id, samples=added)
                self.training.retrain_if_due(connection, gallery)
            if along:
                along(connection, gallery, admitted)
            answers = [
                _answer(gallery, arrival, entry, choice, choice.cautions + cautions.get(place, []))
                for place, (arrival, entry, choice) in enumerate(zip(arrivals, admitted, choices, strict=True))
            ]
            if box:
                for sample in answers:
                    tell_reports(connection, gallery, subject, box, sample)
        self.indexes.catch_up(gallery)
        return Enrolled(subject, answers)


def _answer(
    gallery: GalleryRow, arrival: Arrival, entry: Admitted, choice: Choice, cautions: list[Caution]
) -> EnrolledSample:
    return EnrolledSample(
        gallery.sample_id(entry.sample_id),
        arrival.filename,
        "duplicate" if entry.duplicate else "enrolled",
        [caution.detail for caution in cautions],
        [caution.code for caution in cautions],
        list(map(list, choice.boxes)),
    )
