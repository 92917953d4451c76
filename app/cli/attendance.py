"""The `attendance` command, and the `sighting` commands that correct it."""

import calendar
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Annotated, Literal

import typer

from app.cli import options
from app.cli.connection import Server
from app.cli.exits import Failure, confirm
from app.cli.output import Shown, called, listing, say, warn
from app.cli.sightings import Since, Until, Zone, clocks_of, how_to_keep, local_moment, zone_or_local
from app.cli.streams import STANDARD
from nearspan.client.options import AttendanceOptions
from nearspan.schemas.attendance import Attendance, AttendanceTotals
from nearspan.schemas.sightings import Sighting, SightingChanges

Month = Annotated[datetime | None, typer.Option(formats=["%Y-%m"], metavar="YYYY-MM", help="This whole month.")]
SightingId = Annotated[str, typer.Argument(help="The sighting's id, from `sightings`.")]
Note = Annotated[str | None, typer.Option(help="Why. It is kept with the sighting.")]
sighting = typer.Typer(name="sighting", help="Correct attendance: add, change or remove a sighting.")


def attendance(
    client: Server,
    gallery: options.Gallery,
    month: Month = None,
    since: Since = None,
    until: Until = None,
    timezone: Zone = None,
    day_starts: Annotated[str | None, typer.Option(metavar="HH:MM", help="12:00 keeps a night together.")] = None,
    longest_shift: Annotated[float | None, typer.Option(metavar="HOURS", help="From In to Out. [default: 16]")] = None,
    subject: Annotated[str | None, typer.Option(help="Only this subject's days.")] = None,
    absent: Annotated[bool, typer.Option("--absent", help="Add whoever was not seen on a day.")] = False,
    totals: Annotated[bool, typer.Option("--totals", help="Add up each subject's days.")] = False,
    csv: Annotated[str | None, typer.Option(metavar="FILE", help="Save the days as CSV; - prints it.")] = None,
    xlsx: Annotated[str | None, typer.Option(metavar="FILE", help="Save the days and totals for Excel.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show each subject's times and hours on each day."""
    if month and (since or until):
        raise Failure("Give either --month, or --since and --until.")
    if totals and csv:
        raise Failure("The CSV file has no totals. Use --xlsx, which has both.")
    if month:
        since, until = f"{month:%Y-%m}-01", f"{month:%Y-%m}-{calendar.monthrange(month.year, month.month)[1]}"
    if subject:
        client.subject(gallery, subject)  # A mistyped name must not read as somebody who never came.
    zone = zone_or_local(timezone)
    wanted: AttendanceOptions = {"since": since, "until": until, "timezone": zone, "day_starts": day_starts}
    wanted |= {"longest_shift": longest_shift, "subject": subject, "absent": absent}
    empty = _warn_of_expiry(gallery, client.gallery(gallery).keep_sightings_days, since or until)
    files: dict[Literal["csv", "xlsx"], str | None] = {"csv": csv, "xlsx": xlsx}
    for kind, file in files.items():
        if file:
            target = typer.get_binary_stream("stdout") if file == STANDARD else file
            client.save_attendance(gallery, target, format=kind, **wanted)
            if file != STANDARD:
                say(f"Wrote {file}, in the time zone {zone}.")
    if csv or xlsx:
        return
    if totals:
        _totals(client.attendance_totals(gallery, **wanted), empty).show(as_json)
    else:
        found = list(client.attendance(gallery, **wanted))
        headings = (f"date ({zone})", "subject", "first seen", "last seen", "sightings>", "hours>", "flags")
        listing(found, headings, map(_cells, found), empty).show(as_json)


def _warn_of_expiry(gallery: str, kept_days: float | None, earliest: str | None) -> str:
    """Return what to say if there are no rows."""
    if not kept_days:
        return f"This gallery keeps no sightings.{how_to_keep(gallery)}"
    cutoff = datetime.now() - timedelta(days=kept_days)
    if earliest and earliest[: len("2027-01-02")] <= f"{cutoff:%Y-%m-%d}" and "-" in earliest:
        warn(f"Sightings before {cutoff:%Y-%m-%d %H:%M} have expired, so earlier days are left out.")
        return "No sighting of that period is kept."
    return "Nobody was seen."


def _cells(row: Attendance) -> Sequence[object]:
    times = _clock(row.first_seen, row.date), _clock(row.last_seen, row.date)
    hours = None if row.hours is None else f"{row.hours:.2f}"
    return row.date, called(row.subject, row.display_name), *times, row.sightings, hours, " ".join(row.flags)


def _clock(moment: str | None, day: str) -> str | None:
    """With +1 for a time on the next date."""
    if moment is None:
        return None
    on, _, clock = moment[: len("2027-01-02T08:30:00")].partition("T")
    return clock if on == day else f"{clock} {(date.fromisoformat(on) - date.fromisoformat(day)).days:+}"


def _totals(found: AttendanceTotals, empty: str) -> Shown:
    rows = [
        (
            *(called(one.subject, one.display_name), one.days, f"{one.hours:.2f}"),
            *(one.days_without_hours, one.days_corrected, one.days_absent),
        )
        for one in found.subjects
    ]
    return listing(found, ("subject", "days>", "hours>", "without hours>", "corrected>", "absent>"), rows, empty)


@sighting.command("add")
def add_sighting(
    client: Server,
    gallery: options.Gallery,
    subject: options.Subject,
    time: Annotated[str, typer.Argument(help="Such as 2027-01-02T17:00. With no offset, by --timezone.")],
    direction: options.Way = None,
    timezone: Zone = None,
    source: Annotated[str | None, typer.Option(help="The camera or door. [default: correction]")] = None,
    note: Note = None,
) -> Shown:
    """Add a sighting that was missed, such as a forgotten Out."""
    zone = clocks_of(timezone)
    added = client.add_sighting(gallery, subject, _moment(time, zone), direction=direction, source=source, note=note)
    return Shown(added, f"Added {added.id}: {_described(added, zone)}.")


def _moment(text: str, zone: tzinfo | None) -> datetime:
    """An hour's work depends on which of two equal times is meant, so that is never guessed."""
    try:
        given = datetime.fromisoformat(text if ":" in text else "")
        both = sorted({given.replace(tzinfo=given.tzinfo or zone, fold=fold).timestamp() for fold in (0, 1)})
        moments = [datetime.fromtimestamp(seconds, UTC).astimezone(zone) for seconds in both]
    except (ValueError, OverflowError):
        raise Failure("Give a date and a time, such as 2027-01-02T17:00.") from None
    if len(moments) > 1:
        choices = " or ".join(moment.isoformat() for moment in moments)
        raise Failure(f"The clocks changed at {text}. Give its offset: {choices}.")
    return moments[0]


@sighting.command("change")
def change_sighting(
    client: Server,
    context: typer.Context,
    gallery: options.Gallery,
    sighting_id: SightingId,
    subject: Annotated[str | None, typer.Option(help="Who it really was.")] = None,
    direction: options.Way = None,
    note: Note = None,
    timezone: Zone = None,
) -> Shown:
    """Give a sighting to somebody else, or change its direction."""
    zone = clocks_of(timezone)
    changed = client.update_sighting(gallery, sighting_id, **options.given(context, SightingChanges))
    return Shown(changed, f"It is now {_described(changed, zone)}.")


@sighting.command("delete")
def delete_sighting(
    client: Server, gallery: options.Gallery, sighting_id: SightingId, yes: options.Yes = False
) -> None:
    """Remove a sighting that is wrong."""
    confirm("Remove this sighting from attendance?", yes)
    client.delete_sighting(gallery, sighting_id)
    say(f"Removed {sighting_id}.")


def _described(one: Sighting, zone: tzinfo | None) -> str:
    who = called(one.subject, one.display_name) if one.subject else "somebody unknown"
    return f"{who}, {one.direction or 'seen'} at {local_moment(one.first_seen, zone)}"
