"""The client's methods for attendance, and for correcting it."""

import os
from collections.abc import Iterator
from typing import Literal, Unpack

import httpx

from nearspan.client.caller import Caller, given, in_gallery
from nearspan.client.options import AttendanceOptions, Time
from nearspan.client.targets import Target
from nearspan.schemas.attendance import LONGEST_PAGE, Attendance, AttendanceTotals
from nearspan.schemas.sightings import Direction, Sighting, SightingChanges


class AttendanceOperations(Caller):
    """The part of `Client` that is about them."""

    def attendance(self, gallery: str, **options: Unpack[AttendanceOptions]) -> Iterator[Attendance]:
        """Each subject's times and hours on each day."""
        return self._pages(Attendance, in_gallery(gallery, "attendance"), limit=LONGEST_PAGE, **options)

    def attendance_totals(self, gallery: str, **options: Unpack[AttendanceOptions]) -> AttendanceTotals:
        return self._call(AttendanceTotals, "GET", in_gallery(gallery, "attendance", "totals"), params=given(options))

    def save_attendance(
        self,
        gallery: str,
        target: Target,
        *,
        format: Literal["csv", "xlsx"] | None = None,
        **options: Unpack[AttendanceOptions],
    ) -> None:
        """For a spreadsheet. By default it is CSV, unless the target's name ends in .xlsx."""
        is_workbook = isinstance(target, str | os.PathLike) and os.fspath(target).lower().endswith(".xlsx")
        path = in_gallery(gallery, f"attendance.{format or ('xlsx' if is_workbook else 'csv')}")
        self._transport.download(f"{path}?{httpx.QueryParams(given(options))}", target)

    def add_sighting(
        self,
        gallery: str,
        subject: str,
        first_seen: Time,
        *,
        direction: Direction | None = None,
        source: str | None = None,
        note: str | None = None,
    ) -> Sighting:
        """Add one that was missed. Like the other corrections, it needs an admin key."""
        fields = {"subject": subject, "first_seen": first_seen, "direction": direction, "source": source, "note": note}
        return self._call(Sighting, "POST", in_gallery(gallery, "sightings"), repeatable=True, json=given(fields))

    def update_sighting(self, gallery: str, sighting_id: str, **changes: Unpack[SightingChanges]) -> Sighting:
        """Give it to somebody else, or change its direction."""
        path = in_gallery(gallery, "sightings", sighting_id)
        return self._call(Sighting, "PATCH", path, repeatable=True, json=changes)

    def delete_sighting(self, gallery: str, sighting_id: str) -> None:
        self._transport.json("DELETE", in_gallery(gallery, "sightings", sighting_id))
