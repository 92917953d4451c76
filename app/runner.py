"""The entry point of a runner's process."""

import os

from app.jobs.local import SETTINGS_VARIABLE
from app.logs import configure_logs
from app.settings import Settings
from app.wiring import new_runner


def main() -> None:
    configure_logs()
    settings = Settings.model_validate_json(os.environ[SETTINGS_VARIABLE])
    new_runner(settings).serve(settings.job_slots)
