"""The hand-out on one machine: whichever server process holds a lock keeps one runner alive while there is work."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from app.settings import Settings
from app.storage import jobs
from app.storage.database import Database
from app.storage.folder import Folder
from app.storage.records import Job
from nearspan.core.cpu import usable_cores
from nearspan.errors import NearspanError

RETRY_SECONDS = 0.2
STOP_SECONDS = 10
IDLE_SECONDS = 10  # A runner holds 110 MB, and takes over half a second to start again.
SETTINGS_VARIABLE = "NEARSPAN_RUNNER_SETTINGS"
THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# -P keeps the working folder off the path, since users have an `app` of their own.
START = f"import sys; sys.path.append({str(Path(__file__).parents[2])!r}); from app.runner import main; main()"


class LocalDispatcher:
    def __init__(self, settings: Settings, folder: Folder, database: Database) -> None:
        self._settings = settings
        self._folder = folder
        self._database = database
        self._runner: subprocess.Popen[bytes] | None = None
        self._offered, self._stopping = threading.Event(), threading.Event()
        self._keeper = threading.Thread(target=self._keep, name="runner-keeper", daemon=True)

    def offer(self, connection: Connection, job: Job) -> None:
        """The runner polls the catalogue. A nudge only spares the job that wait."""
        self._offered.set()
        if (runner := self._runner) and runner.stdin:
            with suppress(OSError, ValueError):
                runner.stdin.write(b".")

    def start(self) -> None:
        self._keeper.start()

    def stop(self) -> None:
        self._stopping.set()
        self._keeper.join()

    def _keep(self) -> None:
        while not self._stopping.is_set():
            with suppress(NearspanError, OSError), self._folder.lock("runner", wait=False) as held:
                while held and not self._stopping.is_set():
                    if self._is_wanted():
                        self._lead()
            self._stopping.wait(RETRY_SECONDS)

    def _is_wanted(self) -> bool:
        """Whether there is work for a runner, after a short wait for some."""
        if self._offered.wait(RETRY_SECONDS):
            self._offered.clear()
            return True
        with suppress(NearspanError), self._database.read() as connection:
            return bool(jobs.due(connection) or jobs.running(connection))
        return True  # An outage of storage must not end a job that can wait it out.

    def _lead(self) -> None:
        with launch_runner(self._settings) as runner:
            assert runner.stdin
            os.set_blocking(runner.stdin.fileno(), False)
            self._runner, wanted = runner, time.monotonic()
            while runner.poll() is None and not self._stopping.is_set() and time.monotonic() < wanted + IDLE_SECONDS:
                if self._is_wanted():
                    wanted = time.monotonic()
            self._runner = None
            runner.terminate()
            try:
                runner.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                runner.kill()


def blas_threads() -> dict[str, str]:
    """The variables that leave one core to the requests. BLAS threads that share a core spin against each other."""
    return dict.fromkeys(THREAD_VARIABLES, str(max(1, usable_cores() - 1)))


def launch_runner(settings: Settings) -> subprocess.Popen[bytes]:
    """It lives only while its standard input stays open. SIGTERM makes it hand its jobs back and leave."""
    return subprocess.Popen(
        [sys.executable, "-P", "-c", START],
        stdin=subprocess.PIPE,
        env={**blas_threads(), **os.environ, SETTINGS_VARIABLE: settings.model_dump_json()},
        bufsize=0,
        start_new_session=True,  # Ctrl-C reaches the server alone, which then stops it in good order.
    )
