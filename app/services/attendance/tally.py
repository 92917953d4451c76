"""Adding up one person's sightings, day by day."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from app.services.attendance.shifts import LONGEST_BREAK, REPEAT_SECONDS, Stretch, stretches
from app.services.attendance.timesheet import HOUR
from app.storage.sightings import Mark
from nearspan.schemas.attendance import Flag

NEAR_SHIFT = HOUR  # A camera that sees somebody this near to their shift sees them come to it, or leave it.
RESOLUTION_SECONDS = 0.001


@dataclass(slots=True)
class Tally:
    """One person's day."""

    first: float = math.inf
    last: float = -math.inf
    sightings: int = 0
    worked: float | None = None  # The seconds between Ins and Outs. None on a day with neither.
    doubts: tuple[Flag, ...] = ()  # Why the hours cannot be known.
    corrected: bool = False
    on_duty: bool = False  # all through the day, in a shift that began earlier

    def cover(self, first: float, last: float, sightings: int) -> None:
        if first < self.first:
            self.first = first
        if last > self.last:
            self.last = last
        self.sightings += sightings

    def outcome(self, partly_expired: bool) -> tuple[float | None, list[Flag]]:
        """The hours and the flags."""
        flags: list[Flag] = []
        seconds = self.last - self.first if self.worked is None else self.worked
        if partly_expired or "partly_expired" in self.doubts:
            flags = ["partly_expired"]
        elif self.doubts:
            flags = sorted(set(self.doubts))
        elif self.worked is None and seconds < REPEAT_SECONDS:
            flags = ["seen_once"]
        return None if flags else round(seconds / HOUR, 4), [*flags, "corrected"] if self.corrected else flags


@dataclass(frozen=True)
class Window:
    """Some days in a row. `bounds` has each one's start, and then the last one's end."""

    bounds: Sequence[float]
    longest_shift: float
    cutoff: float  # What ended before this has expired.
    now: float

    def tallies(self, marks: Sequence[Mark]) -> dict[int, Tally]:
        """By the day's place in `bounds`. `marks` are one person's, in the order of their first times."""
        days: dict[int, Tally] = defaultdict(Tally)
        punches = [mark for mark in marks if mark[3] and mark[4] != "removed"]
        worked = stretches(punches, self.longest_shift)
        for stretch in worked:
            following = bisect_right(self.bounds, stretch.shift_began)
            self._count_stretch(days[following - 1], stretch)
            for place in range(following, bisect_right(self.bounds, stretch.end, following) - 1):
                days[place].on_duty = True
        if len(punches) < len(marks):
            self._count_others(days, [mark for mark in marks if not mark[3] or mark[4] == "removed"], worked)
        return {place: tally for place, tally in days.items() if 0 <= place < len(self.bounds) - 1}

    def _count_stretch(self, day: Tally, stretch: Stretch) -> None:
        day.cover(stretch.start, stretch.end, stretch.sightings)
        day.worked = (day.worked or 0.0) + stretch.end - stretch.start
        day.corrected |= stretch.corrected
        if stretch.start - (LONGEST_BREAK if stretch.has_in else self.longest_shift) < self.cutoff:
            day.doubts += ("partly_expired",)  # Its shift may have begun with punches that have gone.
        elif not stretch.has_in:
            day.doubts += ("missing_in",)
        elif not stretch.has_out:
            day.doubts += ("still_in" if stretch.is_open_at(self.now, self.longest_shift) else "missing_out",)

    def _count_others(self, days: dict[int, Tally], marks: Sequence[Mark], worked: Sequence[Stretch]) -> None:
        """Sightings with no direction, and those that were removed, go with a shift where they are near one."""
        bounds, starts = self.bounds, [stretch.start - NEAR_SHIFT for stretch in worked]
        for _, first, last, _, correction in marks:
            near = self._shift_near(first, worked, starts) if worked else None
            place = bisect_right(bounds, first if near is None else near) - 1
            if correction:
                days[place].corrected = True
                if correction == "removed":
                    continue
            # One that runs into the next day counts up to there, and from there on.
            while near is None and place + 1 < len(bounds) and last >= (end := bounds[place + 1]):
                if first < end:
                    days[place].cover(first, end - RESOLUTION_SECONDS, 1)
                first, place = end, place + 1
            days[place].cover(first, last, 1)

    def _shift_near(self, moment: float, worked: Sequence[Stretch], starts: Sequence[float]) -> float | None:
        """When it began."""
        if not (after := bisect_right(starts, moment)):
            return None
        stretch = worked[after - 1]
        on_break = after < len(worked) and worked[after].shift_began == stretch.shift_began
        lingering = NEAR_SHIFT + (0 if stretch.has_out else self.longest_shift / 2)
        return stretch.shift_began if on_break or moment <= stretch.end + lingering else None
