"""Each subject's days, worked out from the sightings whenever they are asked for."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from itertools import dropwhile, islice, pairwise

from sqlalchemy import Connection

from app.services.attendance.shifts import reach
from app.services.attendance.tally import RESOLUTION_SECONDS, Tally, Window
from app.services.attendance.timesheet import Timesheet
from app.services.sightings.recorder import Recorder
from app.services.sightings.times import in_zone
from app.storage import sightings, subjects
from app.storage.records import DAY_SECONDS, GalleryRow, Subject
from nearspan.core.names import fold
from nearspan.errors import InvalidRequest
from nearspan.schemas.attendance import Attendance, AttendanceTotal, AttendanceTotals

# One query reads this many days. More would hold more sightings in memory, and fewer would read more margins twice.
WINDOW_DAYS = 31
MOST_DAYS_WITH_ABSENT = 400  # Each has a row for everybody, however few sightings there are.
QUARTER_HOUR = 900  # Zones' offsets, and the moments at which they change, are multiples of it.
MINUTES = slice(len("2027-01-02T08:"), len("2027-01-02T08:30"))
WITHIN_HOUR = [f"{minute:02}:{second:02}" for minute in range(60) for second in range(60)]
Place = tuple[date, str, str | None]  # A row's day, subject and display name.


def alphabetical(name: str, display_name: str | None) -> tuple[str, str]:
    return fold(display_name or name), name


@dataclass(frozen=True)
class Register:
    recorder: Recorder

    def days(self, gallery: GalleryRow, sheet: Timesheet) -> list[Attendance]:
        """By day, and then in alphabetical order."""
        with self.recorder.reading() as connection:
            return list(_Reading(connection, gallery, sheet).rows(WINDOW_DAYS))

    def page(self, gallery: GalleryRow, sheet: Timesheet, first: Place | None, limit: int) -> list[Attendance]:
        """The rows from that place on."""
        people = 1 if sheet.subject else max(gallery.subjects + gallery.unenrolled, 1)
        days = min(math.ceil(limit / people), WINDOW_DAYS)
        with self.recorder.reading() as connection:
            rows = _Reading(connection, gallery, sheet).rows(days, first[0] if first else None)
            if first:
                start = first[0].isoformat(), alphabetical(*first[1:])
                rows = dropwhile(lambda row: (row.date, alphabetical(row.subject, row.display_name)) < start, rows)
            return list(islice(rows, limit))


def totals(gallery: GalleryRow, sheet: Timesheet, rows: Iterable[Attendance]) -> AttendanceTotals:
    by_subject = defaultdict(list)
    for row in rows:
        by_subject[row.subject, row.display_name].append(row)
    summed = [
        AttendanceTotal(
            *names,
            days=sum(row.sightings > 0 for row in own),
            hours=round(sum(row.hours or 0 for row in own), 4),
            days_without_hours=sum(row.hours is None for row in own),
            days_corrected=sum("corrected" in row.flags for row in own),
            days_absent=sum(row.sightings == 0 for row in own) if sheet.absent else None,
        )
        for names, own in sorted(by_subject.items(), key=lambda item: alphabetical(*item[0]))
    ]
    cutoff = min(gallery.sightings_cutoff, time.time())
    return AttendanceTotals(summed, in_zone(cutoff, sheet.zone) if (sheet.since or 0) < cutoff else None)


class _Reading:
    """One request's pass through the sightings."""

    def __init__(self, connection: Connection, gallery: GalleryRow, sheet: Timesheet) -> None:
        self._connection, self._gallery_id, self._sheet = connection, gallery.id, sheet
        self._now = time.time()
        self._cutoff = gallery.cutoff_at(self._now)
        self._quarter = cache(self._parts_of_quarter)
        self._only: int | None = None
        self._people: dict[int, Subject] = {}
        self._order: dict[int, tuple[str, str]] = {}
        if sheet.subject is not None:
            self._learn(subjects.by_names(connection, gallery.id, [sheet.subject]).values())
            self._only = next(iter(self._people), 0)
        elif sheet.absent:
            self._learn(subjects.everyone(connection, gallery.id))

    def rows(self, days_at_first: int, first_day: date | None = None) -> Iterator[Attendance]:
        """A page may need few days, so it begins with a short window."""
        sheet, length = self._sheet, days_at_first
        start, until = self._span()
        if first_day:
            start = max(start, sheet.start_of(first_day))
        while start < until:
            if not sheet.absent:
                if (seen := self._next_time(start)) >= until:
                    return
                start = max(start, sheet.start_of(sheet.day_at(seen)))
            days = [sheet.day_at(start) + timedelta(days=place) for place in range(length)]
            days = [day for day in days if sheet.start_of(day) < until]
            bounds = [start, *(min(sheet.start_of(day + timedelta(days=1)), until) for day in days)]
            for day, tallies in zip(days, self._tallies(bounds), strict=True):
                yield from self._day(day, tallies)
            start, length = bounds[-1], min(2 * length, WINDOW_DAYS)

    def _span(self) -> tuple[float, float]:
        """Nobody is absent on a day that has not come, nor by default before the first sighting."""
        sheet = self._sheet
        start, until = max(sheet.since or 0, self._cutoff), math.inf if sheet.until is None else sheet.until
        if not sheet.absent or start >= until:
            return start, until
        if sheet.since is None:
            start = max(start, sheet.start_of(sheet.day_at(min(self._next_time(start), self._now))))
        until = min(until, sheet.start_of(sheet.day_at(self._now) + timedelta(days=1)))
        if until - start > (MOST_DAYS_WITH_ABSENT + 0.5) * DAY_SECONDS:
            raise InvalidRequest(f"absent: Give `since` and `until`, at most {MOST_DAYS_WITH_ABSENT} days apart.")
        return start, until

    def _next_time(self, since: float) -> float:
        found = sightings.next_time(self._connection, self._gallery_id, since, self._only)
        return math.inf if found is None else found

    def _tallies(self, bounds: list[float]) -> list[dict[int, Tally]]:
        """For each day, by subject."""
        margin = reach(self._sheet.longest_shift)
        wanted = sightings.Filter(max(bounds[0] - margin, self._cutoff), bounds[-1] + margin, self._only)
        if sightings.are_plain(self._connection, self._gallery_id, wanted):
            return [self._plain_tallies(start, end) for start, end in pairwise(bounds)]
        by_subject = defaultdict(list)
        for mark in sightings.marks(self._connection, self._gallery_id, wanted):
            by_subject[mark[0]].append(mark)
        window = Window(bounds, self._sheet.longest_shift, self._cutoff, self._now)
        days: list[dict[int, Tally]] = [{} for _ in bounds[1:]]
        for subject_id, marks in by_subject.items():
            for place, tally in window.tallies(marks).items():
                days[place][subject_id] = tally
        return days

    def _plain_tallies(self, start: float, end: float) -> dict[int, Tally]:
        """Cameras give many sightings. With no shifts to pair, the database can add them up."""
        present = sightings.subjects_present(
            self._connection, self._gallery_id, sightings.Filter(start, end, self._only)
        )
        return {
            own: Tally(max(first, start), last if last < end else end - RESOLUTION_SECONDS, count)
            for own, first, last, count in present
        }

    def _learn(self, people: Iterable[Subject]) -> None:
        for one in people:
            self._people[one.id], self._order[one.id] = one, alphabetical(one.name, one.display_name)

    def _text(self, moment: float) -> str:
        """As `in_zone`. Writing each time anew would be a fifth of the work."""
        quarter, since = divmod(int(moment), QUARTER_HOUR)
        hour, start, offset = self._quarter(quarter)
        return hour + WITHIN_HOUR[start + since] + offset

    def _parts_of_quarter(self, quarter: int) -> tuple[str, int, str]:
        """Its text up to the minutes, its seconds into the hour, and its offset."""
        text = in_zone(QUARTER_HOUR * quarter, self._sheet.zone)
        return text[: MINUTES.start], 60 * int(text[MINUTES]), text[MINUTES.stop + len(":00") :]

    def _day(self, day: date, tallies: dict[int, Tally]) -> Iterator[Attendance]:
        sheet, text, start = self._sheet, day.isoformat(), self._sheet.start_of(day)
        self._learn(subjects.by_ids(self._connection, self._gallery_id, list(tallies - self._people.keys())).values())
        partly_expired = max(start, sheet.since or 0) < self._cutoff
        with_absent = sheet.absent and not partly_expired
        for own in sorted(self._people if with_absent else tallies, key=self._order.__getitem__):
            who, tally = self._people[own], tallies.get(own)
            if tally and tally.sightings:
                hours, flags = tally.outcome(partly_expired)
                came = None if "partly_expired" in flags else self._text(tally.first)
                left = self._text(tally.last)
                yield Attendance(text, who.name, came, left, tally.sightings, who.display_name, hours, flags)
            elif tally and tally.on_duty:
                continue
            elif with_absent and (who.retired or math.inf) > start and (who.expires or text) >= text:
                flags = ["absent", "corrected"] if tally and tally.corrected else ["absent"]
                yield Attendance(text, who.name, None, None, 0, who.display_name, 0.0, flags)
