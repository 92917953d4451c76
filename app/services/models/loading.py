"""Stored samples as the arrays that the core takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.services.galleries.intake import typical_shape
from app.storage import packs, samples
from app.storage.packs import Values
from app.storage.records import Gallery, Sample
from app.storage.store import Store
from nearspan.features.framing import frame
from nearspan.recipes import Recipe


@dataclass(frozen=True)
class Snapshot:
    """A gallery and all its samples' rows at one revision."""

    gallery: Gallery
    samples: list[Sample]

    @property
    def shape(self) -> tuple[int, ...]:
        if self.gallery.kind == "vector":
            return self.gallery.shape
        return typical_shape([(sample.height, sample.width) for sample in self.samples])


@dataclass(frozen=True)
class Loaded:
    inputs: NDArray[Any]
    labels: NDArray[np.int64]
    ids: NDArray[np.int64]


def snapshot(store: Store, gallery_id: int) -> Snapshot:
    with store.reading(gallery_id) as (connection, gallery):
        return Snapshot(gallery, samples.between(connection, gallery_id, 0, gallery.last_sample))


def as_input(values: Values, recipe: Recipe) -> Values:
    """Probes and samples both come this way."""
    return values if values.ndim == 1 else frame(values, recipe)


def as_inputs(batch: Sequence[Values], recipe: Recipe) -> NDArray[Any]:
    return np.stack([as_input(values, recipe) for values in batch])


def load(
    store: Store,
    gallery_id: int,
    wanted: Sequence[Sample],
    recipe: Recipe,
    progress: Callable[[float], None] | None = None,
) -> Loaded:
    """The samples as inputs, less any that have been erased meanwhile. Only one pack is in memory at a time."""
    inputs: NDArray[Any] = np.empty(0)
    labels, ids = np.empty((2, len(wanted)), np.int64)
    count = 0
    for sample, values in packs.read(store, gallery_id, wanted):
        framed = as_input(values, recipe)
        if not count:
            inputs = np.empty((len(wanted), *framed.shape), framed.dtype)
        inputs[count], labels[count], ids[count] = framed, sample.subject_id, sample.id
        count += 1
        if progress:
            progress(count / len(wanted))
    return Loaded(inputs[:count], labels[:count], ids[:count])
