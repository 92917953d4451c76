"""The entry point of a runner's process."""

import os

from app.jobs.launch import SETTINGS_VARIABLE
from app.jobs.runner import Runner
from app.logs import configure_logs
from app.settings import Settings
from app.wiring import assemble


def main() -> None:
    configure_logs()
    settings = Settings.from_json(os.environ[SETTINGS_VARIABLE])
    services = assemble(settings)
    Runner(services.store, services.queue, services.handlers, settings.job_memory_mb).serve(settings.job_slots)
