"""Stored samples as the regions that a recognizer takes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np

from app.storage import packs, samples, subjects
from app.storage.records import GalleryRow, Sample
from app.storage.store import Store
from nearspan.core.arrays import Inputs, Ints
from nearspan.errors import NearspanError
from nearspan.faces import Analysis
from nearspan.recipes.face_analysis import Keep
from nearspan.recipes.kinds import Modality
from nearspan.samples.batches import LabelledRegion
from nearspan.samples.regions import Shape, typical_shape

SAMPLES_AT_A_TIME = 50_000
ANALYSES_AT_A_TIME = 500  # A few seconds of work, which is all that a crash can lose.


@dataclass(frozen=True)
class Snapshot:
    """A gallery at one revision, with the number of each subject's samples and their typical shape."""

    gallery: GalleryRow
    counts: Ints
    shape: Shape

    def regions(self, store: Store, modality: Modality) -> Iterator[LabelledRegion]:
        """Its samples, less any deleted since. Millions of rows at once would take half as much memory as the index."""
        first = 0
        while True:
            with store.database.read() as connection:
                rows = samples.between(connection, self.gallery.id, first, self.gallery.last_sample, SAMPLES_AT_A_TIME)
            if not rows:
                return
            yield from stored_regions(store, self.gallery.id, rows, modality)
            first = rows[-1].id + 1


def snapshot(store: Store, gallery_id: int) -> Snapshot:
    with store.reading(gallery_id) as (connection, gallery):
        counts = np.array(subjects.sample_counts(connection, gallery_id), np.int64)
        shape = typical_shape(samples.shapes(connection, gallery_id)) if gallery.height else gallery.shape
    return Snapshot(gallery, counts, shape)


def stored_regions(
    store: Store, gallery_id: int, wanted: Sequence[Sample], modality: Modality
) -> Iterator[LabelledRegion]:
    """The samples, less any that have been erased meanwhile. Only one pack is in memory at a time."""
    for sample, values, analysis in packs.read(store, gallery_id, wanted):
        yield LabelledRegion(sample.id, sample.subject_id, modality.restored(values, analysis))


def sample_pixels(store: Store, gallery_id: int, sample_id: int) -> Inputs | None:
    """None where it has just been erased, or cannot be read. A door goes on opening while the store is down."""
    with suppress(NearspanError):
        with store.database.read() as connection:
            wanted = samples.by_ids(connection, gallery_id, [sample_id])
        return next((values for _, values, _ in packs.read(store, gallery_id, wanted)), None)
    return None


@contextmanager
def keeping_analyses(store: Store, gallery_id: int) -> Iterator[Keep]:
    """Stores the analyses that a job has to make, so that the networks run once for each sample."""
    made: dict[int, Analysis] = {}

    def store_made() -> None:
        if made:
            packs.replace_analyses(store, gallery_id, made)
            made.clear()

    def keep(sample_id: int, analysis: Analysis) -> None:
        made[sample_id] = analysis
        if len(made) >= ANALYSES_AT_A_TIME:
            store_made()

    yield keep
    store_made()
