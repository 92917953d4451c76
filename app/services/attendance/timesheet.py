"""Which attendance is wanted, and where its days begin."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from app.services.sightings.times import MIDNIGHT, start_of

HOUR = 3600
USUAL_LONGEST_SHIFT = 16.0  # In hours: a double shift, and less than from one day's lunch to the next day's.


@dataclass(frozen=True)
class Timesheet:
    zone: tzinfo = UTC
    since: float | None = None
    until: float | None = None  # The first moment that is left out.
    day_starts: time = MIDNIGHT
    subject: str | None = None
    absent: bool = False
    longest_shift: float = USUAL_LONGEST_SHIFT * HOUR

    def start_of(self, day: date) -> float:
        return start_of(day, self.zone, self.day_starts)

    def day_at(self, moment: float) -> date:
        """Clocks that are set back over a day's start show the day before once more, so the starts decide."""
        day = datetime.fromtimestamp(moment, self.zone).date() + timedelta(days=1)
        while self.start_of(day) > moment:
            day -= timedelta(days=1)
        return day
