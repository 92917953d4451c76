"""A job's life as a row: submitted, claimed, put back, cancelled."""

import time
from dataclasses import dataclass, replace
from typing import Any, Protocol

from sqlalchemy import Connection

from app.errors import Busy, JobInterrupted, NotCancellable, StorageUnavailable, problem_of
from app.storage import jobs
from app.storage.records import UNFINISHED, Job
from nearspan.errors import NearspanError

MOST_WAITING = 256
MOST_CRASHES = 3
OUTAGE_ATTEMPTS = 6  # About a minute.
LONGEST_RETRY_SECONDS = 30


class Dispatcher(Protocol):
    """How a queued job reaches a runner."""

    def offer(self, connection: Connection, job: Job) -> None:
        """Called in the transaction that queues a job, or queues it again."""


@dataclass(frozen=True)
class Queue:
    dispatcher: Dispatcher

    def submit(self, connection: Connection, job: Job, delay: float = 0.0) -> Job:
        if not job.automatic and jobs.count_waiting(connection) >= MOST_WAITING:
            raise Busy(f"{MOST_WAITING} jobs are waiting already. Try again when some have ended.")
        now = time.time()
        # What changes a gallery runs in order. Evaluations change none, and take turns to leave a slot free.
        lane = "evaluate" if job.type == "evaluate" else str(job.gallery_id)
        job = replace(job, id=jobs.next_id(connection), lane=lane, not_before=now + delay, created=now)
        jobs.add(connection, job)
        self.dispatcher.offer(connection, job)
        return job

    def claim(self, connection: Connection, job: Job) -> Job:
        """Start a new attempt, which fences out every earlier one."""
        return jobs.change(connection, job, status="running", attempt=job.attempt + 1)

    def put_back(self, connection: Connection, job: Job, **values: Any) -> None:
        """Queue an attempt's job again, unless it has ended or another attempt has begun."""
        if current := still_running(connection, job):
            self.dispatcher.offer(connection, jobs.change(connection, current, status="queued", **values))

    def crashed(self, connection: Connection, job: Job, cause: str) -> None:
        """An attempt's process has gone without a word."""
        if job.crashes + 1 < MOST_CRASHES:
            self.put_back(connection, job, crashes=job.crashes + 1)
        else:
            detail = f"The job's process was stopped {MOST_CRASHES} times, last because {cause}. Submit it again."
            self.fail(connection, job, JobInterrupted(detail))

    def fail(self, connection: Connection, job: Job, error: NearspanError) -> None:
        """A job waits out a short outage of storage. An erasure shows its last error, and is tried until it is done."""
        if job.type == "erase" or (type(error) is StorageUnavailable and job.attempt <= OUTAGE_ATTEMPTS):
            retry = time.time() + min(2.0 ** min(job.attempt, 10) / 2, LONGEST_RETRY_SECONDS)
            self.put_back(connection, job, error=problem_of(error), not_before=retry)
        elif current := still_running(connection, job):
            jobs.end(connection, current, "failed", error=problem_of(error), result=_so_far(current))

    def cancel(self, connection: Connection, job: Job) -> Job:
        """Takes effect at once, since the job can commit nothing more. Its runner then ends its process."""
        if job.status not in UNFINISHED:
            return job
        if job.type == "erase":
            raise NotCancellable("An erasure always runs to its end. Wait for it.")
        return jobs.end(connection, job, "cancelled", result=_so_far(job))


def still_running(connection: Connection, job: Job) -> Job | None:
    """The job's row, locked, if this attempt is still the one that runs."""
    current = jobs.find(connection, job.id, lock=True)
    return current if current and (current.status, current.attempt) == ("running", job.attempt) else None


def _so_far(job: Job) -> dict[str, Any] | None:
    """An import that is cut short keeps what it has enrolled, and says how much that is."""
    return job.checkpoint and job.checkpoint.get("result")
