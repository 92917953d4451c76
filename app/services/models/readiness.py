"""Making sure that a gallery has a model to answer with, so that nobody needs to call `train`."""

import asyncio
import time
from dataclasses import dataclass

from app.errors import Busy
from app.services.models.indexes import Indexes
from app.services.models.served_model import (
    lacks_networks,
    needs_other_networks,
    networks_missing,
    untrained,
)
from app.services.models.trainer import Trainer, recent_failure
from app.storage import galleries, jobs, models
from app.storage.records import GalleryRow, Job
from app.storage.store import Store
from nearspan.client.errors import ReportedError
from nearspan.files.model_files import FORMAT

LONGEST_WAIT_SECONDS = 10.0
FIRST_POLL_SECONDS, LAST_POLL_SECONDS = 0.01, 0.1


@dataclass(frozen=True)
class Readiness:
    store: Store
    indexes: Indexes
    training: Trainer

    async def ready(self, gallery: GalleryRow) -> GalleryRow:
        """The gallery, once it has a model that can be served. Waiting for a training holds no thread."""
        if self.indexes.holds_model_of(gallery):
            return gallery
        deadline, pause, job = time.monotonic() + LONGEST_WAIT_SECONDS, FIRST_POLL_SECONDS, None
        while True:
            gallery, job = await asyncio.to_thread(self._look, gallery.id, job)
            if job is None:
                return gallery
            if time.monotonic() > deadline:
                raise Busy(f"The gallery's model is being trained, by the job {job.id}. Try again in a moment.")
            await asyncio.sleep(pause)
            pause = min(1.5 * pause, LAST_POLL_SECONDS)

    def _look(self, gallery_id: int, awaited: Job | None) -> tuple[GalleryRow, Job | None]:
        """The gallery as it is now, and the job to wait for if it is not ready."""
        with self.store.reading(gallery_id) as (connection, gallery):
            model = models.active(connection, gallery)
            awaited = awaited and jobs.find(connection, awaited.id)
            failed = recent_failure(connection, gallery)
        modality = self.training.modalities[gallery.kind]
        if model and model.format == FORMAT and not needs_other_networks(model, modality):
            return gallery, None
        if not gallery.samples:
            raise untrained(gallery)
        if lacks_networks(gallery, modality):
            raise networks_missing(gallery)
        if awaited and awaited.status in ("queued", "running"):
            return gallery, awaited
        # A gallery that has changed since may train now. Otherwise each of a kiosk's frames would start a training.
        if failed and failed.error and failed.params.get("revision") == gallery.revision:
            detail = f"The job {failed.id} could not train the gallery's model. {failed.error['detail']}"
            raise ReportedError({**failed.error, "detail": detail})
        with self.store.changing(gallery_id) as (connection, gallery):
            return gallery, self.training.train_soon(connection, gallery)

    def outdated(self) -> dict[int, bool]:
        """The galleries that were trained with other networks than this process has, and whether each is retraining."""
        finder = self.training.modalities["face"].finder
        with self.store.database.read() as connection:
            found = galleries.with_other_networks(connection, finder.name)
            return {one.id: bool(finder.networks and jobs.unfinished(connection, one.id, "train")) for one in found}
