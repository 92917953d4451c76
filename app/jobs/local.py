"""The hand-out on one machine: whichever server process holds a lock keeps one runner alive."""

import os
import subprocess
import threading
from contextlib import suppress

from sqlalchemy import Connection

from app.jobs.launch import launch_runner
from app.settings import Settings
from app.storage.folder import Folder
from app.storage.records import Job
from nearspan.errors import NearspanError

RETRY_SECONDS = 0.2
STOP_SECONDS = 10


class LocalDispatcher:
    def __init__(self, settings: Settings, folder: Folder) -> None:
        self._settings = settings
        self._folder = folder
        self._runner: subprocess.Popen[bytes] | None = None
        self._stopping = threading.Event()
        self._keeper = threading.Thread(target=self._keep, name="runner-keeper", daemon=True)

    def offer(self, connection: Connection, job: Job) -> None:
        """The runner polls the catalogue. A nudge only spares the job that wait."""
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
                if held:
                    self._lead()
            self._stopping.wait(RETRY_SECONDS)

    def _lead(self) -> None:
        with launch_runner(self._settings) as runner:
            assert runner.stdin
            os.set_blocking(runner.stdin.fileno(), False)
            self._runner = runner
            while runner.poll() is None and not self._stopping.wait(RETRY_SECONDS):
                pass
            self._runner = None
            runner.terminate()
            try:
                runner.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                runner.kill()
