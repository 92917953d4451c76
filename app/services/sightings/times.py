"""Times as callers write and read them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from nearspan.errors import InvalidRequest

LATEST_SECONDS = 32_503_680_000  # The year 3000. Milliseconds since 1970 are far beyond it.
MIDNIGHT = time()
SECONDS = re.compile(r"[0-9]+(\.[0-9]*)?")
DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
# A query's decoder turns the + of an offset into a space.
LOST_PLUS = re.compile(r"(?<=:[0-9]{2})(\.[0-9]+)? (?=[0-9]{2}(:?[0-9]{2})?$)")


def start_of(day: date, zone: tzinfo, day_starts: time = MIDNIGHT) -> float:
    """A time that the clocks skip, or show twice, is read by their offset before the change."""
    return datetime.combine(day, day_starts, zone).timestamp()


def parse_clock(field: str, text: str) -> time:
    try:
        return datetime.strptime(text, "%H:%M").time()
    except ValueError:
        raise InvalidRequest(f"{field}: Give a time of day from 00:00 to 23:59, such as 12:00.") from None


def parse_time(field: str, text: str, zone: tzinfo | None, *, end: bool = False, day_starts: time = MIDNIGHT) -> float:
    """Seconds since 1970, to the millisecond. With no zone, it needs an offset. A date is its start or `end`."""
    seconds = -1.0
    with suppress(ValueError, OverflowError):
        if SECONDS.fullmatch(text):
            seconds = float(text)
        elif zone and DATE.fullmatch(text):
            seconds = start_of(date.fromisoformat(text) + timedelta(days=end), zone, day_starts)
        else:
            moment = datetime.fromisoformat(LOST_PLUS.sub(r"\1+", text).upper())
            if known := moment.tzinfo or zone:
                seconds = moment.replace(tzinfo=known).timestamp()
    if not 0 <= seconds < LATEST_SECONDS:
        forms = (
            "a date, a time such as 2027-01-02T08:30:00Z"
            if zone
            else "a time with its offset, such as 2027-01-02T08:30:00Z"
        )
        raise InvalidRequest(f"{field}: Give {forms}, or seconds since 1970.")
    return round(seconds, 3)


def in_utc(seconds: float) -> str:
    """RFC 3339, always of one length, so that the texts sort as the times do."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def in_zone(seconds: float, zone: tzinfo) -> str:
    """With its offset, which tells apart the two times that a clock shows when it is set back."""
    return datetime.fromtimestamp(seconds, zone).isoformat(timespec="seconds")
