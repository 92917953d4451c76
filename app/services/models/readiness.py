"""Making sure that a gallery has a model to answer with, so that nobody needs to call `train`."""

import asyncio
import time
from dataclasses import dataclass

from app.errors import Busy
from app.services.models.indexes import Indexes
from app.services.models.serving import untrained
from app.services.models.training import Training
from app.storage import jobs, models
from app.storage.records import Gallery, Job
from app.storage.store import Store
from nearspan.client.errors import ReportedError
from nearspan.model_files import FORMAT

LONGEST_WAIT_SECONDS = 10.0
FIRST_POLL_SECONDS, LAST_POLL_SECONDS = 0.01, 0.1


@dataclass(frozen=True)
class Readiness:
    store: Store
    indexes: Indexes
    training: Training

    async def ready(self, gallery: Gallery) -> Gallery:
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

    def _look(self, gallery_id: int, awaited: Job | None) -> tuple[Gallery, Job | None]:
        """The gallery as it is now, and the job to wait for if it is not ready."""
        with self.store.reading(gallery_id) as (connection, gallery):
            model = models.active(connection, gallery)
            awaited = awaited and jobs.find(connection, awaited.id)
        if model and model.format == FORMAT:
            return gallery, None
        if not gallery.samples:
            raise untrained(gallery)
        if awaited and awaited.status in ("queued", "running"):
            return gallery, awaited
        if awaited and awaited.automatic and awaited.error:
            raise ReportedError(awaited.error)
        with self.store.changing(gallery_id) as (connection, gallery):
            return gallery, self.training.train_soon(connection, gallery)
