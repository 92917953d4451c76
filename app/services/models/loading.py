"""Stored samples as the regions that a recognizer takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from app.storage import packs, samples, subjects
from app.storage.records import Gallery, Sample
from app.storage.store import Store
from nearspan.arrays import Ints, chunks
from nearspan.batches import LabelledRegion
from nearspan.modalities import Modality
from nearspan.regions import Shape, typical_shape

SAMPLES_AT_A_TIME = 50_000


@dataclass(frozen=True)
class Snapshot:
    """A gallery at one revision, with the number of each subject's samples and their typical shape."""

    gallery: Gallery
    counts: Ints
    shape: Shape

    def regions(self, store: Store, modality: Modality) -> Iterator[LabelledRegion]:
        """Its samples, less any deleted since. Millions of rows at once would take half as much memory as the index."""
        for ids in chunks(self.gallery.last_sample + 1, SAMPLES_AT_A_TIME):
            with store.database.read() as connection:
                rows = samples.between(connection, self.gallery.id, ids.start, ids.stop - 1)
            yield from stored_regions(store, self.gallery.id, rows, modality)


def snapshot(store: Store, gallery_id: int) -> Snapshot:
    with store.reading(gallery_id) as (connection, gallery):
        counts = np.array(subjects.sample_counts(connection, gallery_id), np.int64)
        shape = typical_shape(samples.shapes(connection, gallery_id)) if gallery.height else gallery.shape
    return Snapshot(gallery, counts, shape)


def stored_regions(
    store: Store, gallery_id: int, wanted: Sequence[Sample], modality: Modality
) -> Iterator[LabelledRegion]:
    """The samples, less any that have been erased meanwhile. Only one pack is in memory at a time."""
    for sample, values in packs.read(store, gallery_id, wanted):
        yield LabelledRegion(sample.id, sample.subject_id, modality.restored(values))
