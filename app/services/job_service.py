"""Watching and cancelling jobs."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection

from app.jobs.queue import Queue
from app.storage import audit, galleries, jobs
from app.storage.records import Job, Key
from app.storage.store import Store
from nearspan.schemas.jobs import JobReport, JobStatus, JobType

# Results name subjects by number. A presenter puts the present names in when a job is read.
Presenter = Callable[[Connection, Job], dict[str, Any]]
# The rest of an import's parameters are the job's own, and may name people who have been renamed or erased.
IMPORT_REQUEST = ("filename", "roster_filename", "subject_from", "subject_column", "file_column", "dry_run")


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
            job = jobs.get(connection, job_id, key)
            return self._report(connection, job, _gallery_names(connection, key, [job]))

    def page(self, key: Key, gallery_id: int | None, before: str, limit: int, brief: bool = False) -> list[JobReport]:
        with self.store.database.read() as connection:
            found = jobs.page(connection, key, gallery_id, before, limit)
            names = _gallery_names(connection, key, found)
            return [self._report(connection, job, names, brief) for job in found]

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

    def _report(self, connection: Connection, job: Job, names: Mapping[int, str], brief: bool = False) -> JobReport:
        name, result = names.get(job.gallery_id), job.result
        if name is None:
            result = result and {"erased": True}
        elif result and brief:
            result = {field: value for field, value in result.items() if not isinstance(value, list | dict)}
        elif result and not result.get("erased") and job.type in self.presenters:
            result = self.presenters[job.type](connection, job)
        shown = (job.progress, result, job.error, job.created, job.finished)
        return JobReport(job.id, job.type, job.status, name, job.automatic, _request(job, names), *shown)


def _gallery_names(connection: Connection, key: Key | None, found: Sequence[Job]) -> dict[int, str]:
    """Of the galleries that these jobs use, those that exist and that the key may know of."""
    ids = {one for job in found for one in (job.gallery_id, job.probe_gallery_id, job.params.get("teacher_id")) if one}
    names = {gallery.id: gallery.name for gallery in galleries.by_ids(connection, list(ids)).values()}
    return {one: name for one, name in names.items() if name and (key is None or key.reaches(name))}


def _request(job: Job, names: Mapping[int, str]) -> dict[str, Any] | None:
    """What the caller asked for. None where nobody did, or where an erasure has removed it."""
    if job.automatic or not job.params or job.gallery_id not in names:
        return None
    match job.type:
        case "import":
            return {field: job.params.get(field) for field in IMPORT_REQUEST}
        case "train":
            return {**job.params["choices"], "activate": job.params["activate"]}
        case _:
            plan = dict(job.params)
            teacher = names.get(plan.pop("teacher_id", None) or 0)
            return {**plan, "probe_gallery": names.get(job.probe_gallery_id or 0), "learn_from": teacher}
