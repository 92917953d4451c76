"""The runner: a process with the numerics loaded, which forks a child for each job and watches it.

Forking starts a job in milliseconds, and is safe here because the runner has one thread. A job's memory goes when its
child does, and a crash or a lack of memory takes nothing else with it.
"""

import logging
import multiprocessing
import os
import resource
import signal
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from app.errors import OutOfMemory, StorageFull, StorageUnavailable
from app.jobs.queue import Queue
from app.jobs.run import Handler, Run, Superseded
from app.storage import jobs
from app.storage.records import Job, JobType
from app.storage.store import Store
from nearspan.domain import MIB
from nearspan.errors import NearspanError

POLL_SECONDS = 0.1
NICENESS = 15
STDIN = 0
log = logging.getLogger("nearspan.jobs")


@dataclass
class Runner:
    store: Store
    queue: Queue
    handlers: Mapping[JobType, Handler]
    memory_mb: int | None
    _children: list[tuple[Job, BaseProcess]] = field(default_factory=list)
    _stopping: bool = False

    def serve(self, slots: int) -> None:
        """Run this machine's jobs, oldest first. Only one runner at a time may, so a running job has been cut off."""
        signal.signal(signal.SIGTERM, self._stop)
        recovered = nudged = False
        while not self._stopping:
            with suppress(StorageFull, StorageUnavailable):  # The next round tries again.
                if not recovered:
                    with self.store.database.write() as connection:
                        for job in jobs.running(connection):
                            self.queue.crashed(connection, job, "the server stopped")
                    recovered = True
                self._tend()
                while len(self._children) < slots and self._start_next(nudged):
                    pass
            nudged = self._pause()
        self._hand_back()

    def run_one(self, job: Job) -> None:
        """Run an attempt that the caller has claimed, until its row says how it ended."""
        signal.signal(signal.SIGTERM, self._stop)
        self._start(job)
        while self._children and not self._stopping:
            self._pause()
            with suppress(StorageFull, StorageUnavailable):
                self._tend()
        self._hand_back()

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _pause(self) -> bool:
        """Wait for a child to end or for the parent's nudge on standard input; say whether there was a nudge."""
        alive = [process.sentinel for _, process in self._children if process.exitcode is None]
        if STDIN not in wait([STDIN, *alive], POLL_SECONDS):
            return False
        if not os.read(STDIN, 4096):  # The parent has died.
            for _, process in self._children:
                process.kill()
            sys.exit(1)
        return True

    def _start_next(self, nudged: bool) -> bool:
        # A nudge comes before its job's commit, which only the write lock waits for.
        if not nudged:
            with self.store.database.read() as connection:
                if not jobs.due(connection):
                    return False
        with self.store.database.write() as connection:
            claimed = [self.queue.claim(connection, job) for job in jobs.due(connection)[:1]]
        for job in claimed:
            self._start(job)
        return bool(claimed)

    def _start(self, job: Job) -> None:
        self.store.database.close()  # No connection may cross a fork.
        process = multiprocessing.get_context("fork").Process(target=self._work, args=(job,))
        process.start()
        self._children.append((job, process))

    def _tend(self) -> None:
        """End the children whose jobs are no longer theirs, and settle the jobs whose children have ended."""
        for job, process in list(self._children):
            ended = process.exitcode
            with self.store.database.read() as connection:
                current = jobs.find(connection, job.id)
            theirs = current is not None and (current.status, current.attempt) == ("running", job.attempt)
            if theirs and ended is None:
                continue
            process.kill()
            process.join()
            if theirs:
                with self.store.database.write() as connection:
                    self.queue.crashed(connection, job, _cause(ended))
            self._children.remove((job, process))
            process.close()
            log.info("job ended", extra={"job": job.id, "type": job.type, "status": current and current.status})
            self.store.sweep(job.gallery_id)

    def _hand_back(self) -> None:
        """A shutdown is not the job's fault, so it does not count as a crash."""
        for _, process in self._children:
            process.kill()
            process.join()
        with suppress(StorageFull, StorageUnavailable), self.store.database.write() as connection:
            for job, _ in self._children:
                self.queue.put_back(connection, job)

    def _work(self, job: Job) -> None:
        self._give_way()
        try:
            self.handlers[job.type](Run(self.store, job))
            return
        except Superseded:
            return
        except NearspanError as error:
            failure = error
        except MemoryError:
            failure = OutOfMemory("The job needed more memory than it may have. Give it more, or ask for less.")
        except Exception:
            log.exception("job failed", extra={"job": job.id})
            failure = NearspanError(f"The job failed unexpectedly. The server's log has more, under {job.id}.")
        while True:
            with suppress(StorageFull, StorageUnavailable), self.store.database.write() as connection:
                self.queue.fail(connection, job, failure)
                return
            time.sleep(1)

    def _give_way(self) -> None:
        """Make this child the last to get a core, the first that the kernel kills, and no survivor of its runner."""
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        threading.Thread(target=_die_with_parent, daemon=True).start()
        os.nice(NICENESS)
        with suppress(OSError):  # Linux only.
            Path("/proc/self/oom_score_adj").write_text("1000")
        if self.memory_mb:
            resource.setrlimit(resource.RLIMIT_DATA, (self.memory_mb * MIB,) * 2)


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)


def _cause(exit_code: int | None) -> str:
    if exit_code == -signal.SIGKILL:
        return "it was killed, which usually means that the machine ran out of memory"
    return f"it ended with code {exit_code}"
