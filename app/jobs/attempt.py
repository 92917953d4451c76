"""One attempt at a job, in the child that the runner has started for it."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

from app.errors import OutOfMemory, StorageFull, StorageUnavailable
from app.jobs.queue import Queue
from app.jobs.run import Handler, Run, Superseded
from nearspan.errors import NearspanError

NICENESS = 15
log = logging.getLogger("nearspan.jobs")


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
    threading.Thread(target=_die_with_parent, daemon=True).start()
    os.nice(NICENESS)
    with suppress(OSError):  # Linux only.
        Path("/proc/self/oom_score_adj").write_text("1000")


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)
