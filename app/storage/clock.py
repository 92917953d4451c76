"""The time by which data is deleted for its age. A machine's clock may jump ahead, and a deletion cannot be undone.

A jump looks just like a time in which no server ran. So neither counts until the servers have run for a day after it.
"""

import time
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import select, update

from app.errors import StorageFull
from app.storage.database import Database
from app.storage.records import DAY_SECONDS
from app.storage.tables import clock

SAVE_SECONDS = 60
LONGEST_STEP_SECONDS = 600
TRIAL_SECONDS = DAY_SECONDS


class Clock(NamedTuple):
    """All in seconds."""

    seen: float  # The last reading of a machine's clock.
    doubted: float = 0.0  # How much of that reading comes from jumps that do not count yet.
    on_trial: float = 0.0  # The part of it that will count when the present trial ends.
    trial_time: float = 0.0  # How long the servers have run in that trial.

    def read_at(self, now: float) -> "Clock":
        step = now - self.seen
        if abs(step) > LONGEST_STEP_SECONDS:
            doubted = max(self.doubted + step, 0.0)
            return Clock(now, doubted, min(self.on_trial, doubted), self.trial_time)
        if self.on_trial and self.trial_time + step < TRIAL_SECONDS:
            return self._replace(seen=now, trial_time=self.trial_time + step)
        doubted = self.doubted - self.on_trial
        return Clock(now, doubted, on_trial=doubted)

    @property
    def trusted(self) -> float:
        return self.seen - self.doubted


def trusted_time(database: Database) -> float:
    """Every server asks several times a minute, which is how the catalogue knows that time has really passed."""
    with database.read() as connection:
        saved = Clock(*connection.execute(select(clock)).one())
    present = saved.read_at(time.time())
    if abs(present.seen - saved.seen) >= SAVE_SECONDS:
        with suppress(StorageFull), database.write() as connection:
            connection.execute(update(clock).where(clock.c.seen == saved.seen), present._asdict())
    return present.trusted
