"""A worker: it takes entries from procrastinate, and has each job's attempt run in a process of its own."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

import psycopg
from procrastinate import App, PsycopgConnector
from procrastinate.exceptions import ProcrastinateException

from app.cluster import compaction
from app.cluster.address import reason
from app.cluster.queue_entries import TASK, redeem
from app.cluster.recovery import HEARTBEAT_SECONDS, SILENT_SECONDS, recover
from app.jobs.queue import Queue
from app.storage.records import Job
from app.storage.store import Store
from nearspan.errors import NearspanError

POLL_SECONDS = 0.5  # Only a delayed entry waits for it. The others are announced.
RECOVERY_SECONDS = 1.0
CONNECT_SECONDS = 3.0
CHORES = {"* * * * *": compaction.merge_small_packs, "*/10 * * * *": Store.tidy}
OUTAGE = (NearspanError, ProcrastinateException, psycopg.OperationalError)
log = logging.getLogger("nearspan.worker")


@dataclass(frozen=True)
class Worker:
    store: Store
    queue: Queue
    connection_info: str
    run_attempt: Callable[[Job], Awaitable[None]]
    slots: int

    async def serve(self) -> None:
        """Work until cancelled. procrastinate stops when it loses PostgreSQL, so it is started again."""
        while True:
            try:
                await self._session()
            except OUTAGE as error:
                log.warning("the worker has lost PostgreSQL, and will connect again", extra={"reason": reason(error)})
            if (task := asyncio.current_task()) and task.cancelling():  # The outage has hidden the cancellation.
                return
            await asyncio.sleep(RECOVERY_SECONDS)

    async def _session(self) -> None:
        app = App(
            connector=PsycopgConnector(conninfo=self.connection_info, min_size=0, max_size=2, timeout=CONNECT_SECONDS)
        )
        self._register(app)
        async with app.open_async():
            recovery = asyncio.create_task(self._keep_recovering(app))
            try:
                await app.run_worker_async(
                    concurrency=self.slots,
                    delete_jobs="always",
                    fetch_job_polling_interval=POLL_SECONDS,
                    update_heartbeat_interval=HEARTBEAT_SECONDS,
                    stalled_worker_timeout=SILENT_SECONDS,
                    shutdown_graceful_timeout=0,  # A job is handed back, since it may have hours to go.
                    install_signal_handlers=False,
                )
            finally:
                recovery.cancel()

    def _register(self, app: App) -> None:
        @app.task(name=TASK)
        async def run(job: str) -> None:
            if claimed := await asyncio.to_thread(self._claim, job):
                await self.run_attempt(claimed)
                await self._recover(app)  # The next job in its lane need not wait for the next round.

        for cron, chore in CHORES.items():
            name = f"nearspan.{chore.__name__}"
            app.periodic(cron=cron)(app.task(name=name, lock=name, queueing_lock=name)(self._as_task(chore)))

    def _as_task(self, chore: Callable[[Store], None]) -> Callable[..., Awaitable[None]]:
        async def task(timestamp: int) -> None:
            with suppress(NearspanError):  # Storage is down, which has been logged. The chore comes round again.
                await asyncio.to_thread(chore, self.store)

        return task

    def _claim(self, job_id: str) -> Job | None:
        with self.store.database.write() as connection:
            return redeem(connection, self.queue, job_id)

    async def _keep_recovering(self, app: App) -> None:
        while True:
            await self._recover(app)
            await asyncio.sleep(RECOVERY_SECONDS)

    async def _recover(self, app: App) -> None:
        try:
            await recover(self.store.database, self.queue, app.job_manager)
        except OUTAGE:
            pass  # The next round tries again.
        except Exception:
            log.exception("jobs could not be recovered")
