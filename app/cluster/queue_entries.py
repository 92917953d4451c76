"""The dispatcher in a cluster: procrastinate carries queue entries, each of which names a job that may be ready.

The job's row stays the truth. An entry too many is thrown away, and one too few is made again by `recovering`.
"""

import time
from datetime import UTC, datetime

from procrastinate import SyncPsycopgConnector
from procrastinate.jobs import DEFAULT_QUEUE
from procrastinate.jobs import Job as QueueEntry
from procrastinate.manager import JobManager
from sqlalchemy import Connection

from app.jobs.queue import Queue
from app.storage import galleries, jobs
from app.storage.records import Job

TASK = "nearspan.run"


class QueueDispatcher:
    def __init__(self) -> None:
        self._manager = JobManager(SyncPsycopgConnector())  # Never opened: it borrows the caller's connection.

    def offer(self, connection: Connection, job: Job) -> None:
        """The entry is committed with the job's row, or not at all."""
        entry = QueueEntry(
            queue=DEFAULT_QUEUE,
            lock=None,
            queueing_lock=None,
            task_name=TASK,
            task_kwargs={"job": job.id},
            scheduled_at=datetime.fromtimestamp(job.not_before, UTC) if job.not_before > time.time() else None,
        )
        self._manager.defer_job(entry, connection.connection.driver_connection)


def redeem(connection: Connection, queue: Queue, job_id: str) -> Job | None:
    """Claim an entry's job, if it may start. One that has to wait gets a new entry when its turn has come."""
    if (seen := jobs.find(connection, job_id)) is None or seen.status != "queued":
        return None
    # A deletion in these galleries then either comes before the job reads them, or finds it started and marks it.
    for gallery_id in sorted({seen.gallery_id, seen.probe_gallery_id or seen.gallery_id}):
        galleries.by_id(connection, gallery_id, lock=True)
    job = jobs.find(connection, job_id, lock=True)
    return queue.claim(connection, job) if job and jobs.due(connection, job_id) else None
