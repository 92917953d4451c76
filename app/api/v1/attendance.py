"""Routes for attendance: as a list, as totals, and as files."""

from datetime import UTC, date
from typing import Annotated

from fastapi import Depends, Query, Response

from app.api.dependencies import InGallery, guarded_router
from app.api.guard import Call
from app.api.operations import file_answer, json_answer, operation
from app.api.v1.pages import Page, Paging, bad_cursor, page_answer, paging
from app.api.v1.sightings import Since, Timezone, Until
from app.domain import zone_named
from app.errors import GalleryNotFound
from app.services.attendance.files import COLUMNS, as_csv, as_xlsx
from app.services.attendance.register import Place, totals
from app.services.attendance.timesheet import HOUR, USUAL_LONGEST_SHIFT, Timesheet
from app.services.sightings.times import parse_clock, parse_time
from app.services.workbooks import XLSX
from nearspan.core.domain import subject_name
from nearspan.errors import InvalidRequest, TooLarge
from nearspan.schemas.attendance import LONGEST_PAGE, Attendance, AttendanceTotals

router = guarded_router("Attendance", "/v1/galleries/{gallery}")
WHO = {"subject": "0042", "display_name": "Zoë Adler"}
TIMES = {"first_seen": "2027-01-02T09:00:00+01:00", "last_seen": "2027-01-02T17:00:00+01:00"}
DAY = {"date": "2027-01-02", **WHO, **TIMES, "sightings": 4, "hours": 7.5, "flags": ["corrected"]}
TOTAL = {**WHO, "days": 21, "hours": 150.25, "days_without_hours": 1, "days_corrected": 2, "days_absent": None}


async def _timesheet(
    since: Since = None,
    until: Until = None,
    timezone: Timezone = "",
    day_starts: Annotated[str, Query(description="When a day begins. 12:00 keeps a night together.")] = "",
    absent: Annotated[bool, Query(description="Add a row for whoever was not seen on a day.")] = False,
    subject: Annotated[str | None, Query(description="Only this subject's days.")] = None,
    longest_shift: Annotated[
        float, Query(ge=1, le=72, description="In hours. An Out that comes later does not belong to the In.")
    ] = USUAL_LONGEST_SHIFT,
) -> Timesheet:
    zone, starts = zone_named(timezone) if timezone else UTC, parse_clock("day_starts", day_starts or "00:00")
    first = parse_time("since", since, zone, day_starts=starts) if since else None
    last = parse_time("until", until, zone, day_starts=starts, end=True) if until else None
    if first is not None and last is not None and first >= last and since != until:
        raise InvalidRequest("until: It is before `since`. Give the earlier one as `since`.")
    return Timesheet(
        zone, first, last, starts, subject_name(subject) if subject else None, absent, longest_shift * HOUR
    )


Wanted = Annotated[Timesheet, Depends(_timesheet)]
Paged = Annotated[Paging, paging(LONGEST_PAGE)]


@router.get("/attendance", **operation("enroll", "List attendance", page_answer(Attendance, DAY), [GalleryNotFound]))
def list_attendance(call: InGallery, paging: Paged, sheet: Wanted) -> Page[Attendance]:
    """A row for each subject and day, by day and then in alphabetical order. Days that have expired are left out.

    With Ins and Outs, `hours` leaves out breaks, and a shift belongs to the day on which it began. Without them it
    runs from the first sighting to the last.
    """
    found = call.services.attendance.page(call.gallery, sheet, _place(paging.after), paging.fetch)
    # The cursor is the next page's first row, so that a day which this page has finished is not worked out again.
    return paging.answer(found, lambda _: f"{found[-1].date}\n{found[-1].subject}\n{found[-1].display_name or ''}")


def _place(cursor: str) -> Place | None:
    if not cursor:
        return None
    try:
        day, name, display_name = cursor.split("\n", 2)
        return date.fromisoformat(day), name, display_name
    except ValueError:
        raise bad_cursor() from None


TOTALS = {200: json_answer(AttendanceTotals, {"subjects": [TOTAL], "expired_before": None})}
CSV = {200: file_answer("text/csv", "A row for each subject and day", ",".join(COLUMNS))}
WORKBOOK = {200: file_answer(XLSX, "The days, and each subject's totals")}


@router.get("/attendance/totals", **operation("enroll", "Add up attendance", TOTALS, [GalleryNotFound]))
def attendance_totals(call: InGallery, sheet: Wanted) -> AttendanceTotals:
    """Each subject's days and hours in the period. A day whose hours are not known adds none, and is counted."""
    return totals(call.gallery, sheet, call.services.attendance.days(call.gallery, sheet))


@router.get("/attendance.csv", **operation("enroll", "Save attendance as CSV", CSV, [GalleryNotFound]))
def attendance_csv(call: InGallery, sheet: Wanted) -> Response:
    """The list's rows, all of them. A name that a spreadsheet would take for a formula has an apostrophe before it."""
    return _attachment(call, as_csv(call.services.attendance.days(call.gallery, sheet)), "csv", "text/csv")


@router.get(
    "/attendance.xlsx", **operation("enroll", "Save attendance for Excel", WORKBOOK, [GalleryNotFound, TooLarge])
)
def attendance_xlsx(call: InGallery, sheet: Wanted) -> Response:
    """Times are those of the clocks in `timezone`. Names are text, so `0042` keeps its zeros."""
    rows = call.services.attendance.days(call.gallery, sheet)
    return _attachment(call, as_xlsx(sheet, rows, totals(call.gallery, sheet, rows)), "xlsx", XLSX)


def _attachment(call: Call, content: bytes, suffix: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{call.gallery.name}-attendance.{suffix}"'}
    return Response(content, 200, headers, media_type)
