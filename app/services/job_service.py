"""Watching and cancelling jobs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from app.jobs.queue import Queue
from app.storage import audit, galleries, jobs
from app.storage.records import Job, JobStatus, JobType, Key
from app.storage.store import Store

# Results name subjects by number. A presenter puts the present names in when a job is read.
Presenter = Callable[[Connection, Job], dict[str, Any]]


@dataclass(frozen=True)
class JobReport:
    id: str
    type: JobType
    status: JobStatus
    gallery: str | None
    automatic: bool
    progress: float
    result: dict[str, Any] | None
    error: dict[str, Any] | None
    created: float
    finished: float | None


class JobService:
    def __init__(self, store: Store, queue: Queue, presenters: Mapping[JobType, Presenter]) -> None:
        self.store, self.queue, self.presenters = store, queue, presenters
        self._status = store.database.prepare(jobs.STATUS)

    async def status(self, job_id: str) -> JobStatus | None:
        """Cheap enough to poll."""
        row = await self._status(job=job_id)
        return row[0] if row else None

    def job(self, key: Key, job_id: str) -> Job:
        with self.store.database.read() as connection:
            return jobs.get(connection, job_id, key)

    def report(self, key: Key | None, job_id: str) -> JobReport:
        """With no key, for the request that has just made the job."""
        with self.store.database.read() as connection:
            return self._report(connection, jobs.get(connection, job_id, key))

    def page(self, key: Key, gallery_id: int | None, before: str, limit: int) -> list[JobReport]:
        with self.store.database.read() as connection:
            return [self._report(connection, job) for job in jobs.page(connection, key, gallery_id, before, limit)]

    def cancel(self, key: Key, job_id: str) -> JobReport:
        """Cancelling a job that has ended changes nothing."""
        with self.store.database.write() as connection:
            job = jobs.get(connection, job_id, key, lock=True)
            after = self.queue.cancel(connection, job)
            if after.status != job.status:
                audit.record(connection, key, "cancel_job", job.gallery_id, job=job.id)
        self.store.sweep(job.gallery_id)
        return self.report(key, job_id)

    def counts(self) -> dict[tuple[JobType, JobStatus], int]:
        with self.store.database.read() as connection:
            return jobs.counts(connection)

    def _report(self, connection: Connection, job: Job) -> JobReport:
        gallery, result = galleries.by_id(connection, job.gallery_id), job.result
        name = gallery.name if gallery else None
        if name is None:
            result = result and {"erased": True}
        elif result and not result.get("erased") and job.type in self.presenters:
            result = self.presenters[job.type](connection, job)
        shown = (job.automatic, job.progress, result, job.error, job.created, job.finished)
        return JobReport(job.id, job.type, job.status, name, *shown)
