"""The dates in a roster's column, as spreadsheets write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime

from nearspan.errors import InvalidRequest

_TIME = r"(?:[ T]\d\d?:\d\d.*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}){_TIME}")
_MONTH_NAMED = "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"
EARLIEST_YEAR = 1971  # Programs write 1900-01-01 and 1970-01-01 for no date at all.


class DateColumn:
    """With dots, the day comes first. 03/04/2027 is read only if the column's other dates show which does."""

    def __init__(self, cells: Iterable[str]) -> None:
        found = [(int(match[1]), int(match[3])) for cell in cells if (match := _YEAR_LAST.fullmatch(cell))]
        self._day_first = any(first > 12 for first, _ in found)
        self._month_first = any(second > 12 for _, second in found)

    def read(self, cell: str) -> str | None:
        """As ISO text. An empty cell is no date."""
        if not cell:
            return None
        with suppress(ValueError):
            if (found := date(*self._parts(cell))).year >= EARLIEST_YEAR:
                return found.isoformat()
        raise InvalidRequest(f"{cell[:40]!r} is no date. Write it as 2027-03-31, or leave it empty.")

    def _parts(self, cell: str) -> tuple[int, int, int]:
        if match := _YEAR_FIRST.fullmatch(cell):
            return int(match[1]), int(match[2]), int(match[3])
        for form in _MONTH_NAMED:
            with suppress(ValueError):
                return datetime.strptime(re.sub("[-,]", " ", cell), form).timetuple()[:3]
        if not (match := _YEAR_LAST.fullmatch(cell)):
            raise ValueError
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        if match[2] == "." or first > 12 or first == second or (self._day_first and not self._month_first):
            return year, second, first
        if second > 12 or (self._month_first and not self._day_first):
            return year, first, second
        raise InvalidRequest(f"{cell!r} could begin with the day or with the month. Write it as 2027-03-31.")
