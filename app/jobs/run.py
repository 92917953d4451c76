"""One attempt at a job, as its handler sees it."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from sqlalchemy import Connection

from app.jobs.queue import still_running
from app.storage import jobs
from app.storage.records import Job
from app.storage.store import Store

PROGRESS_SECONDS = 0.25


class Superseded(Exception):
    """The job was cancelled, or another attempt has taken it over."""


class Run:
    def __init__(self, store: Store, job: Job) -> None:
        self.store = store
        self.job = job
        self._reported = time.monotonic()

    def fence(self, connection: Connection) -> Job:
        """Call it in every transaction that commits some of the job's work."""
        current = still_running(connection, self.job)
        if current is None:
            raise Superseded
        return current

    def progress(self, fraction: float) -> None:
        """Cheap enough to call in a loop."""
        if time.monotonic() - self._reported >= PROGRESS_SECONDS:
            with self.store.database.write() as connection:
                jobs.change(connection, self.fence(connection), progress=round(min(fraction, 1.0), 3))
            self._reported = time.monotonic()

    def stage(self, start: float, end: float) -> Callable[[float], None]:
        """Progress for the part of the work that runs from `start` to `end`."""
        return lambda fraction: self.progress(start + (end - start) * fraction)

    def save(self, connection: Connection, checkpoint: dict[str, Any], fraction: float) -> None:
        """Record, with the work itself, where a later attempt is to go on from."""
        jobs.change(connection, self.fence(connection), checkpoint=checkpoint, progress=round(fraction, 3))

    def finish(self, connection: Connection, result: dict[str, Any], files: Mapping[str, str] | None = None) -> None:
        """Succeed in the same transaction as the job's last change, so that it happens exactly once."""
        ending = {"result": result, "error": None, "progress": 1.0, "files": dict(files or {})}
        jobs.end(connection, self.fence(connection), "succeeded", **ending)


Handler = Callable[[Run], None]
