"""A serving index: a stored model, brought up to the gallery's present samples."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from app.errors import StorageUnavailable
from app.services.models.loading import load
from app.services.models.shared_lock import SharedLock
from app.storage import models
from app.storage.blobs import BlobMissing
from app.storage.records import Gallery, Model, Sample
from app.storage.store import Store
from nearspan.errors import NotTrained
from nearspan.index.index import Index

BYTES_PER_NAME = 250  # Two dictionary entries, a string and an integer.
SAMPLES_AT_A_TIME = 4096


class ModelDamaged(NotTrained):
    @classmethod
    def of(cls, model: Model) -> "ModelDamaged":
        return cls(
            f"The file of model {model.version} is damaged or missing. "
            "The samples are unharmed: train the gallery again, or activate another model."
        )


def read_index(store: Store, model: Model) -> Index:
    try:
        with store.blobs.on_disk(model.file) as file:
            return Index.from_arrays(models.read_file(file))
    except BlobMissing:
        raise ModelDamaged.of(model) from None
    except (StorageUnavailable, MemoryError):
        raise
    except Exception as error:  # Damage shows as almost any error of zipfile, numpy or the core.
        raise ModelDamaged.of(model) from error


@dataclass
class Serving:
    """Inside `with`, nothing changes it."""

    gallery: Gallery  # As it was when the index last caught up.
    version: int
    index: Index
    names: dict[int, str] = field(default_factory=dict)
    labels: dict[str, int] = field(default_factory=dict)
    lock: SharedLock = field(default_factory=SharedLock)
    seconds: float = math.inf  # What the last probe took, from its decoding on.

    def __enter__(self) -> Self:
        self.lock.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self.lock.__exit__()

    @property
    def nbytes(self) -> int:
        return self.index.nbytes + BYTES_PER_NAME * len(self.names)

    def advance(
        self, store: Store, gallery: Gallery, changed: Mapping[int, str | None], present: Sequence[Sample]
    ) -> None:
        """Apply what has happened to the `changed` subjects, whose samples are now `present`."""
        had = {(label, sample) for label in changed for sample in self.index.samples_of(label).tolist()}
        has = {(sample.subject_id, sample.id) for sample in present}
        removed = np.array([sample for _, sample in had - has], np.int64)
        new = [sample for sample in present if (sample.subject_id, sample.id) not in had]
        ids, labels, embedded = [], [], []
        for start in range(0, len(new), SAMPLES_AT_A_TIME):
            part = load(store, gallery.id, new[start : start + SAMPLES_AT_A_TIME], self.index.recipe)
            if len(part.ids):
                ids.append(part.ids)
                labels.append(part.labels)
                embedded.append(self.index.embed(part.inputs))
        with self.lock.alone():
            if ids:
                self.index.update(removed, np.concatenate(ids), np.concatenate(labels), np.concatenate(embedded))
            elif len(removed):
                self.index.update(removed, removed[:0], removed[:0], np.empty(0, np.float32))
            self.rename(changed)
            self.gallery = gallery

    def rename(self, changed: Mapping[int, str | None]) -> None:
        for label in changed.keys() & self.names.keys():
            del self.labels[self.names.pop(label)]
        for label, name in changed.items():
            if name is not None:
                self.names[label], self.labels[name] = name, label
