"""What enrolment and import both warn of, by comparing new samples with what the gallery holds."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Connection

from app.services.galleries.intake import Admitted, Arrival, Intake, digest
from app.services.models.indexes import Indexes
from app.services.models.stored_regions import stored_regions
from app.storage import samples, subjects
from app.storage.records import GalleryRow, Sample
from app.storage.store import Store
from nearspan.core.domain import Caution
from nearspan.core.names import near_identical
from nearspan.errors import NotTrained
from nearspan.recipes.kinds import Candidates, Modality
from nearspan.samples.regions import Region

MOST_NAMED = 3
COMPARED_SAMPLES = 8  # Of those that a subject has: the latest.


@dataclass(frozen=True)
class Held:
    """The samples that a subject has already."""

    store: Store
    gallery: GalleryRow
    modality: Modality
    by_upload: dict[bytes, Sample]

    @classmethod
    def of(cls, store: Store, gallery: GalleryRow, modality: Modality, name: str) -> "Held":
        with store.database.read() as connection:
            known = [subject.id for subject in subjects.by_names(connection, gallery.id, [name]).values()]
            found = samples.of_subjects(connection, gallery.id, known)
        return cls(store, gallery, modality, {sample.upload_digest: sample for sample in found})

    def others(self, sent_again: Collection[bytes]) -> list[Region]:
        """The latest, but for those of these uploads."""
        found = [sample for upload, sample in self.by_upload.items() if upload not in sent_again]
        return self._regions(found[-COMPARED_SAMPLES:]) if found else []

    def region_of(self, upload_digest: bytes) -> Region | None:
        """What was kept of an upload that is sent again, which spares finding its face."""
        sample = self.by_upload.get(upload_digest)
        return next(iter(self._regions([sample])), None) if sample else None

    def as_chosen(self, data: bytes, upload_digest: bytes, found: Candidates) -> tuple[bytes, Candidates]:
        """A photo whose face was once chosen by its box is that upload again, and no new sample."""
        for region in found.regions if self.by_upload else ():
            if region.box and (chosen := digest(data, region.box)) in self.by_upload:
                return chosen, Candidates([region])
        return upload_digest, found

    def _regions(self, wanted: Sequence[Sample]) -> list[Region]:
        stored = stored_regions(self.store, self.gallery.id, wanted, self.modality)
        return [region for each in stored if (region := self.modality.analysed(each.region))]


def _matches_other(name: object, display_name: str | None) -> Caution:
    who = f"'{name}' ({display_name})" if display_name else f"'{name}'"
    return Caution("matches_other", f"It matches the subject {who}. Check that they are not the same.")


def lookalikes(
    indexes: Indexes, gallery: GalleryRow, regions: Sequence[Region], owners: Sequence[str]
) -> dict[int, Caution]:
    """By their places, the regions that the active model takes for another subject than their owner."""
    if gallery.model is None or not regions:
        return {}
    with suppress(NotTrained), (serving := indexes.of(gallery)).lock:
        fitting = [len(region.shape) > 1 or region.shape == gallery.shape for region in regions]
        places = [place for place, fits in enumerate(fitting) if fits]
        answers = serving.recognizer.identify([regions[place] for place in places], 1, max_faces=1).answers
        return {
            place: _matches_other(answer.subject, serving.display_names.get(answer.matches[0].label))
            for place, answer in zip(places, answers, strict=True)
            if answer.subject not in (None, owners[place])
        }
    return {}


def twins(
    connection: Connection, gallery: GalleryRow, arrivals: Sequence[Arrival], unstored: dict[bytes, str]
) -> dict[int, list[Caution]]:
    """By their places, the arrivals that another subject has exactly, in the gallery or among the `unstored` ones.

    The arrivals are added to those.
    """
    owners = samples.owners(connection, gallery.id, [arrival.content_digest for arrival in arrivals])
    known = subjects.by_ids(connection, gallery.id, list({owner for some in owners.values() for owner in some}))
    found = defaultdict(list)
    for place, arrival in enumerate(arrivals):
        first = unstored.setdefault(arrival.content_digest, arrival.subject)
        if first != arrival.subject or arrival.content_digest in owners:
            others = {first, *(known[owner].name for owner in owners.get(arrival.content_digest, ()))}
            for name in sorted(others - {arrival.subject})[:MOST_NAMED]:
                detail = f"The same sample is enrolled for the subject '{name}'. Check which is right."
                found[place].append(Caution("same_sample", detail))
    return dict(found)


def add_odd_shape(
    cautions: dict[int, list[Caution]], gallery: GalleryRow, intake: Intake, arrivals: Sequence[Arrival]
) -> None:
    """Warn of the first picture of a gallery, if its kind seldom has that shape."""
    first = next((place for place, outcome in enumerate(intake.outcomes) if isinstance(outcome, Admitted)), None)
    if not gallery.shape and first is not None and (caution := intake.shapes.caution(arrivals[first].values.shape)):
        cautions.setdefault(first, []).append(caution)


def similar_names(connection: Connection, gallery: GalleryRow, names: Collection[str]) -> dict[str, list[str]]:
    """For those of these names that are new and have any, the nearly identical ones, here or in the gallery."""
    stored = subjects.alike(connection, gallery.id, names) if gallery.last_subject else {}
    given = near_identical(names)
    return {
        name: sorted({*stored.get(name, ()), *given.get(name, ())})[:MOST_NAMED]
        for name in (*stored, *given)
        if name not in stored.get(name, ())
    }
