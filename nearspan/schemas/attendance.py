"""Attendance. Its times are RFC 3339 text with the offset of the zone that was asked for."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from nearspan.schemas.fields import Doc

LONGEST_PAGE = 50_000  # Each page works out its days anew, so one holds a month of 1,000 people.
Flag = Literal["missing_in", "missing_out", "seen_once", "still_in", "partly_expired", "absent", "corrected"]


@dataclass(frozen=True)
class Attendance:
    """One subject's day."""

    date: str
    subject: str
    first_seen: Annotated[str | None, Doc("Null for the absent, and where the start of the day has expired.")]
    last_seen: str | None
    sightings: int
    display_name: str | None = None
    hours: Annotated[float | None, Doc("Null where they cannot be known. `flags` says why.")] = None
    flags: list[Flag] = field(default_factory=list)


@dataclass(frozen=True)
class AttendanceTotal:
    """One subject's days, added up."""

    subject: str
    display_name: str | None
    days: Annotated[int, Doc("Those on which they were seen.")]
    hours: Annotated[float, Doc("Of the days whose hours are known.")]
    days_without_hours: int
    days_corrected: int
    days_absent: Annotated[int | None, Doc("Null unless `absent` was asked for.")]


@dataclass(frozen=True)
class AttendanceTotals:
    subjects: list[AttendanceTotal]
    expired_before: Annotated[str | None, Doc("Sightings before this time have expired. Null if the period has not.")]
