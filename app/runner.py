"""The entry point of a runner's process."""

import os
import sys

from app.jobs.launch import SETTINGS_VARIABLE
from app.jobs.runner import Runner
from app.logs import configure_logs
from app.settings import Settings
from app.storage import jobs
from app.wiring import assemble


def main() -> None:
    configure_logs()
    settings = Settings.from_json(os.environ[SETTINGS_VARIABLE])
    services = assemble(settings)
    runner = Runner(services.store, services.queue, services.handlers, settings.job_memory_mb)
    if len(sys.argv) == 1:
        runner.serve(settings.job_slots)
        return
    with services.store.database.read() as connection:
        job = jobs.find(connection, sys.argv[1])
    if job and (job.status, job.attempt) == ("running", int(sys.argv[2])):
        runner.run_one(job)
