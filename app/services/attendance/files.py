"""Attendance as files for a spreadsheet."""

from collections.abc import Sequence
from dataclasses import astuple, fields
from datetime import date, datetime
from functools import cache

from app.services.attendance.timesheet import Timesheet
from app.services.spreadsheets import csv_lines, inert
from app.services.workbooks import Cell, Sheet, workbook
from nearspan.schemas.attendance import Attendance, AttendanceTotal, AttendanceTotals

COLUMNS = [column.name for column in fields(Attendance)]


def as_csv(rows: Sequence[Attendance]) -> bytes:
    """With a byte order mark, without which Excel takes UTF-8 for its own code page."""
    text = cache(inert)
    cells = (
        (
            *(row.date, text(row.subject), row.first_seen, row.last_seen, row.sightings),
            *(text(row.display_name or ""), row.hours, " ".join(row.flags)),
        )
        for row in rows
    )
    return (csv_lines([COLUMNS]) + csv_lines(cells)).encode("utf-8-sig")


def as_xlsx(sheet: Timesheet, rows: Sequence[Attendance], totals: AttendanceTotals) -> bytes:
    days = [
        (
            *(date.fromisoformat(row.date), row.subject, _on_the_clock(row.first_seen), _on_the_clock(row.last_seen)),
            *(row.sightings, row.display_name, row.hours, " ".join(row.flags)),
        )
        for row in rows
    ]
    summed = [astuple(one) for one in totals.subjects]
    about: list[Sequence[Cell]] = [("timezone", str(sheet.zone)), ("day_starts", f"{sheet.day_starts:%H:%M}")]
    if totals.expired_before:
        about.append(("expired_before", _on_the_clock(totals.expired_before)))
    return workbook(
        Sheet("Days", COLUMNS, days),
        Sheet("Totals", [column.name for column in fields(AttendanceTotal)], summed),
        Sheet("About", ["setting", "value"], about),
    )


def _on_the_clock(moment: str | None) -> datetime | None:
    """A spreadsheet has no time zones."""
    return datetime.fromisoformat(moment[: len("2027-01-02T08:30:00")]) if moment else None
