"""`nearspan worker`: run a cluster's jobs."""

import asyncio
import logging
import multiprocessing
import os
import signal
from contextlib import suppress
from functools import partial
from multiprocessing import forkserver
from multiprocessing.connection import Connection

from app.cluster.address import connection_info
from app.cluster.worker import Worker
from app.errors import CannotStart
from app.jobs.local import STOP_SECONDS, blas_threads
from app.jobs.runner import CAN_FORK, STDIN
from app.logs import configure_logs
from app.settings import Settings
from app.storage.records import Job
from app.wiring import assemble, check_device, new_runner, prepare_storage

# Attempts are forked from a process that has these loaded and has never used a thread, so they start in milliseconds.
PRELOADED = ["app.worker", "app.runner", "app.cluster.connection"]
log = logging.getLogger("nearspan.worker")


def work() -> None:
    """Until SIGTERM or Ctrl-C, which hand the running jobs back for another worker."""
    settings = Settings.from_environment()
    if not settings.database_url:
        raise CannotStart(
            "A worker needs NEARSPAN_DATABASE_URL. On one machine, `nearspan serve` runs the jobs itself."
        )
    _configure_logs()
    services = assemble(settings)
    check_device(services)
    prepare_storage(services.store)
    # PYTHONSAFEPATH keeps the working folder off the path, since users have an `app` of their own.
    os.environ.update({**blas_threads(), **os.environ, "PYTHONSAFEPATH": "1"})
    if CAN_FORK:
        forkserver.set_forkserver_preload(PRELOADED)
        forkserver.ensure_running()
    info = connection_info(settings.database_url)
    worker = Worker(services.store, services.queue, info, partial(_supervise, settings), settings.job_slots)

    async def until_stopped() -> None:
        serving = asyncio.create_task(worker.serve())
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, serving.cancel)
        log.info("the worker is ready", extra={"slots": settings.job_slots})
        with suppress(asyncio.CancelledError):
            await serving

    asyncio.run(until_stopped())


def _configure_logs() -> None:
    configure_logs()
    for name in ("procrastinate", "psycopg"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = logging.getLogger("nearspan").handlers, False


async def _supervise(settings: Settings, job: Job) -> None:
    """Run one attempt to its end or, if cancelled, have it handed back."""
    theirs, ours = multiprocessing.Pipe(duplex=False)
    context = multiprocessing.get_context("forkserver") if CAN_FORK else multiprocessing.get_context("spawn")
    process = context.Process(target=_attempt, args=(settings, job, theirs))
    with ours:
        with theirs:
            await asyncio.to_thread(process.start)
        log.info("job started", extra={"job": job.id, "type": job.type, "attempt": job.attempt})
        try:
            await _readable(process.sentinel)
        except asyncio.CancelledError:
            process.terminate()
            with suppress(TimeoutError):
                await asyncio.wait_for(_readable(process.sentinel), STOP_SECONDS)
            raise
        finally:
            if process.is_alive():
                process.kill()


async def _readable(descriptor: int) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(descriptor)


def _attempt(settings: Settings, job: Job, lifeline: Connection) -> None:
    os.setsid()  # Ctrl-C reaches the worker alone, which then stops this in good order.
    os.dup2(lifeline.fileno(), STDIN)  # A runner leaves when its standard input closes.
    _configure_logs()
    new_runner(settings).run_one(job)
