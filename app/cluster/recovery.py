"""Bringing entries and jobs' rows back in step. Every worker does it, since any of them may be the last one alive."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Status
from procrastinate.manager import JobManager

from app.cluster.queue_entries import TASK
from app.jobs.queue import Queue
from app.storage import jobs
from app.storage.database import Database
from app.storage.records import Job

HEARTBEAT_SECONDS = 2.0
SILENT_SECONDS = 10.0  # A worker is taken for dead after this long. If it is not, its commits are fenced out.


async def recover(database: Database, queue: Queue, manager: JobManager) -> None:
    """Queue again the jobs whose workers have gone, and give an entry to each job whose turn has come."""
    # Rows are read before entries: an entry is there before its job starts, and until after it has ended.
    running, due = await asyncio.to_thread(_unfinished, database)
    for entry in await manager.get_stalled_jobs(seconds_since_heartbeat=SILENT_SECONDS):
        with suppress(ConnectorException):  # Another worker was quicker.
            await manager.finish_job(entry, Status.FAILED, delete_job=True)
    if running or due:
        entries = list(await manager.list_jobs_async(task=TASK))
        held = {entry.task_kwargs["job"] for entry in entries if entry.status == Status.DOING.value}
        # A delayed entry goes by PostgreSQL's clock, which may have been set back, so a job that is due gets another.
        issued = held | {entry.task_kwargs["job"] for entry in entries if entry.scheduled_at is None}
        abandoned = [job for job in running if job.id not in held]
        overlooked = [job for job in due if job.id not in issued]
        await asyncio.to_thread(_requeue, database, queue, abandoned, overlooked)


def _unfinished(database: Database) -> tuple[list[Job], list[Job]]:
    with database.read() as connection:
        return jobs.running(connection), jobs.due(connection)


def _requeue(database: Database, queue: Queue, abandoned: Sequence[Job], overlooked: Sequence[Job]) -> None:
    for job in overlooked:
        with database.write() as connection:
            queue.dispatcher.offer(connection, job)
    for job in abandoned:
        with database.write() as connection:
            queue.crashed(connection, job, "its worker stopped or lost PostgreSQL")
