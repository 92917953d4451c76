"""One attempt at a job, in the child that the runner has started for it."""

import gc
import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from app.errors import OutOfMemory, StorageFull, StorageUnavailable
from app.jobs.queue import Queue, still_running
from app.storage import jobs
from app.storage.records import Job
from app.storage.store import Store
from nearspan.errors import NearspanError

PROGRESS_SECONDS = 0.25
# At the usual 700, looking for cycles among a large gallery's many small objects takes a fifth of a job's time.
OBJECTS_BETWEEN_COLLECTIONS = 200_000
NICENESS = 15

log = logging.getLogger("nearspan.jobs")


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


def work(handler: Handler, run: Run, queue: Queue) -> None:
    """Return once the job's row says how the attempt ended."""
    try:
        handler(run)
        return
    except Superseded:
        return
    except NearspanError as error:
        failure = error
    except MemoryError:
        failure = out_of_memory()
    except Exception:
        log.exception("job failed", extra={"job": run.job.id})
        failure = NearspanError(f"The job failed unexpectedly. The server's log has more, under {run.job.id}.")
    while True:
        with suppress(StorageFull, StorageUnavailable), run.store.database.write() as connection:
            queue.fail(connection, run.job, failure)
            return
        time.sleep(1)


def out_of_memory() -> OutOfMemory:
    return OutOfMemory("The job needed more memory than it may have. Raise NEARSPAN_JOB_MEMORY_MB, or ask for less.")


def give_way() -> None:
    """Make this child the last to get a core, the first that the kernel kills, and no survivor of its runner."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal_when_orphaned(signal.SIGKILL)
    os.nice(NICENESS)
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    with suppress(OSError):  # Linux only.
        Path("/proc/self/oom_score_adj").write_text("1000")


def signal_when_orphaned(number: signal.Signals) -> None:
    """Send this process a signal once its parent has gone, if `multiprocessing` started it."""
    if parent := multiprocessing.parent_process():

        def watch() -> None:
            parent.join()
            os.kill(os.getpid(), number)

        threading.Thread(target=watch, name="parent-watch", daemon=True).start()
