"""Stored samples as the regions that a recognizer takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from app.storage import packs, samples
from app.storage.records import Gallery, Sample
from app.storage.store import Store
from nearspan.arrays import Ints
from nearspan.batches import LabelledRegion
from nearspan.modalities import Modality
from nearspan.regions import Shape, typical_shape


@dataclass(frozen=True)
class Snapshot:
    """A gallery and all its samples' rows at one revision."""

    gallery: Gallery
    samples: list[Sample]

    @property
    def shape(self) -> Shape:
        if not self.gallery.height:
            return self.gallery.shape
        return typical_shape([(sample.height, sample.width) for sample in self.samples])

    @property
    def counts(self) -> Ints:
        """Of each subject's samples."""
        return np.unique([sample.subject_id for sample in self.samples], return_counts=True)[1]


def snapshot(store: Store, gallery_id: int) -> Snapshot:
    with store.reading(gallery_id) as (connection, gallery):
        return Snapshot(gallery, samples.between(connection, gallery_id, 0, gallery.last_sample))


def stored_regions(
    store: Store, gallery_id: int, wanted: Sequence[Sample], modality: Modality
) -> Iterator[LabelledRegion]:
    """The samples, less any that have been erased meanwhile. Only one pack is in memory at a time."""
    for sample, values in packs.read(store, gallery_id, wanted):
        yield LabelledRegion(sample.id, sample.subject_id, modality.restored(values))
