"""The runner: a process with the numerics loaded, which starts a child for each job and watches it.

Forking starts a job in milliseconds, and is safe on Linux because the runner has one thread and has run no network. A
job's memory goes when its child does, and a crash or a lack of memory takes nothing else with it.
"""

import logging
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from app.errors import StorageFull, StorageUnavailable
from app.jobs.queue import Queue
from app.jobs.run import out_of_memory
from app.storage import jobs
from app.storage.records import Job
from app.storage.store import Store
from nearspan.core.domain import MIB

# macOS's own libraries, Accelerate among them, crash or hang in a forked child.
CAN_FORK = sys.platform == "linux"
POLL_SECONDS = 0.1
MEMORY_POLL_SECONDS = 0.01
STDIN = 0
log = logging.getLogger("nearspan.jobs")


@dataclass
class Runner:
    store: Store
    queue: Queue
    attempt: Callable[[Job], None]  # What a child runs. It can be pickled, for where there is no fork.
    memory_mb: int | None
    _children: list[tuple[Job, BaseProcess]] = field(default_factory=list)
    _overgrown: set[str] = field(default_factory=set)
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
        limited = self.memory_mb and alive
        for _ in range(round(POLL_SECONDS / MEMORY_POLL_SECONDS) if limited else 1):
            self._stop_overgrown()
            if ready := wait([STDIN, *alive], MEMORY_POLL_SECONDS if limited else POLL_SECONDS):
                break
        if STDIN not in ready:
            return False
        if not os.read(STDIN, 4096):  # The parent has died.
            for _, process in self._children:
                process.kill()
            sys.exit(1)
        return True

    def _stop_overgrown(self) -> None:
        """Only memory in use counts. A limit on what is reserved would count BLAS's idle buffers, and hang it."""
        for job, process in self._children:
            if self.memory_mb and process.exitcode is None and _memory_in_use(process) > self.memory_mb * MIB:
                process.kill()
                self._overgrown.add(job.id)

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
        context = multiprocessing.get_context("fork") if CAN_FORK else multiprocessing.get_context("spawn")
        process = context.Process(target=self.attempt, args=(job,))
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
                    if job.id in self._overgrown:
                        self.queue.fail(connection, job, out_of_memory())
                    else:
                        self.queue.crashed(connection, job, _cause(ended))
            self._overgrown.discard(job.id)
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


def _memory_in_use(process: BaseProcess) -> int:
    """Its resident bytes, less the libraries and other files that are mapped. Linux only."""
    with suppress(OSError):
        _, resident, mapped, *_ = map(int, Path(f"/proc/{process.pid}/statm").read_text().split())
        return (resident - mapped) * os.sysconf("SC_PAGE_SIZE")
    return 0


def _cause(exit_code: int | None) -> str:
    if exit_code == -signal.SIGKILL:
        return "it was killed, which usually means that the machine ran out of memory"
    return f"it ended with code {exit_code}"
