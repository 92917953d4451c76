"""A served model: its recognizer, brought up to the gallery's present samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from sqlalchemy import Connection

from app.errors import StorageUnavailable
from app.services.models.shared_lock import SharedLock
from app.services.models.stored_regions import sample_pixels, stored_regions
from app.storage import samples, subjects
from app.storage.blobs import BlobMissing
from app.storage.records import GalleryRow, ModelRow, Sample
from app.storage.store import Store
from nearspan.core.arrays import chunks
from nearspan.errors import NoNetworks, NotTrained
from nearspan.recipes.kinds import Modality
from nearspan.recognizer import Recognizer

SAMPLES_AT_A_TIME = 4096


class ModelDamaged(NotTrained):
    @classmethod
    def of(cls, model: ModelRow) -> "ModelDamaged":
        return cls(
            f"The file of model {model.version} is damaged or missing. "
            "The samples are unharmed: train the gallery again, or activate another model."
        )


class OtherNetworks(NoNetworks, NotTrained):
    """A model, or its gallery, needs face networks that this process does not have."""


def needs_other_networks(model: ModelRow, modality: Modality) -> bool:
    return model.recipe.get("networks") not in (None, modality.finder.name)


def lacks_networks(gallery: GalleryRow, modality: Modality) -> bool:
    """Whether the gallery was last trained with networks, and this process has none."""
    return gallery.networks is not None and modality.finder.networks is None


def networks_missing(gallery: GalleryRow) -> OtherNetworks:
    return OtherNetworks(
        f"The gallery was trained with the face networks {gallery.networks}, and none were found. Put them back in the "
        "NEARSPAN_NETWORKS_DIR of every server and worker, and restart. "
        "To do without them, and recognise far fewer people, train the gallery with an admin key."
    )


def untrained(gallery: GalleryRow) -> NotTrained:
    if not gallery.samples:
        return NotTrained("The gallery has no samples yet, so there is nobody to recognise. Enrol somebody first.")
    return NotTrained("The gallery's model has just been removed. Ask again, and another is trained.")


def read_recognizer(store: Store, model: ModelRow, modality: Modality) -> Recognizer:
    if needs_other_networks(model, modality):
        here = f"others ({modality.finder.name})" if modality.finder.networks else "none"
        raise OtherNetworks(
            f"Model {model.version} was trained with the face networks {model.recipe['networks']}, and this server has "
            f"{here}, so it cannot be served. Put those networks in NEARSPAN_NETWORKS_DIR, or train again."
        )
    try:
        with store.blobs.on_disk(model.file) as file:
            recognizer = Recognizer.load(file, modality)
            recognizer.sample_pixels = partial(sample_pixels, store, model.gallery_id)
            return recognizer
    except BlobMissing:
        raise ModelDamaged.of(model) from None
    except (StorageUnavailable, MemoryError):
        raise
    except Exception as error:  # Damage shows as almost any error of zipfile, numpy or the library.
        raise ModelDamaged.of(model) from error


class Changes(NamedTuple):
    """What has happened to a gallery's subjects."""

    names: Mapping[int, str | None]  # None for a subject who has been deleted
    metadata: Mapping[int, str]  # as JSON, of those in `names` who have any
    display_names: Mapping[int, str]  # likewise
    resampled: Sequence[int]  # the subjects whose samples may be others now
    samples: Sequence[Sample]  # all of theirs, unless they have lapsed

    @classmethod
    def read(cls, connection: Connection, gallery: GalleryRow, names_since: int, samples_since: int) -> Self:
        """A model's file holds the samples of its own revision, and no name at all."""
        names, lapsed = subjects.names(connection, gallery.id, names_since), subjects.lapsed(connection, gallery.id)
        changed = names if names_since == samples_since else subjects.names(connection, gallery.id, samples_since)
        return cls(
            names,
            subjects.metadata_texts(connection, gallery.id, names_since),
            subjects.display_names(connection, gallery.id, names_since),
            list(changed.keys() | lapsed),
            samples.of_subjects(connection, gallery.id, list(changed.keys() - lapsed)),
        )


@dataclass
class Serving:
    """Inside `with serving.lock`, nothing changes it."""

    gallery: GalleryRow  # As it was when the recognizer last caught up.
    model: ModelRow
    recognizer: Recognizer
    metadata: dict[int, str] = field(default_factory=dict)
    display_names: dict[int, str] = field(default_factory=dict)
    lock: SharedLock = field(default_factory=SharedLock)
    _metadata_bytes: int = 0

    @property
    def nbytes(self) -> int:
        return self.recognizer.nbytes + self._metadata_bytes

    def advance(self, store: Store, gallery: GalleryRow, changes: Changes) -> None:
        """Describe the new samples aside, and hold the lock only to put them in."""
        recognizer = self.recognizer
        had = {(label, one) for label in changes.resampled for one in recognizer.index.samples_of(label).tolist()}
        has = {(sample.subject_id, sample.id) for sample in changes.samples}
        new = [sample for sample in changes.samples if (sample.subject_id, sample.id) not in had]
        added = [
            recognizer.projected(stored_regions(store, gallery.id, new[part], recognizer.modality), len(new[part]))
            for part in chunks(len(new), SAMPLES_AT_A_TIME)
        ]
        with self.lock.alone():
            recognizer.update(added, np.array([sample for _, sample in had - has], np.int64))
            recognizer.names.change(changes.names)
            stale = [self.metadata.pop(label) for label in changes.names.keys() & self.metadata.keys()]
            self.metadata |= changes.metadata
            self._metadata_bytes += sum(map(len, changes.metadata.values())) - sum(map(len, stale))
            for label in changes.names:
                self.display_names.pop(label, None)
            self.display_names |= changes.display_names
            self.gallery, recognizer.shape = gallery, gallery.shape
