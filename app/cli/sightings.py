"""The `sightings`, `attempts`, `attendance` and `visitor` commands."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Annotated

import typer

from app.cli import options
from app.cli.connection import Server
from app.cli.exits import Failure
from app.cli.output import Shown, listing, local_time, newest, printable, say
from app.cli.streams import STANDARD
from nearspan.client.options import AttemptFilters, SightingFilters
from nearspan.schemas.sightings import Sighting

Since = Annotated[str | None, typer.Option(metavar="TIME", help="From this date, or this time in RFC 3339.")]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="To the end of this date, or before this time.")]
Zone = Annotated[str | None, typer.Option(metavar="NAME", help="Such as Europe/Berlin. [default: this machine's]")]


def sightings(
    client: Server,
    context: typer.Context,
    gallery: options.Gallery,
    subject: Annotated[str | None, typer.Option(help="Only this subject's.")] = None,
    visitor: Annotated[str | None, typer.Option(metavar="ID", help="Only this visitor's.")] = None,
    source: Annotated[str | None, typer.Option(help="Only this camera's.")] = None,
    since: Since = None,
    until: Until = None,
    timezone: Zone = None,
    limit: options.Limit = 100,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Print new ones as they come, a line each.")] = False,
    as_json: options.Json = False,
) -> None:
    """List who was seen, where and when."""
    if follow and (since or until):
        raise Failure("--follow starts from now. Leave out --since and --until.")
    if follow:
        with suppress(KeyboardInterrupt):
            for one in client.follow_sightings(gallery):
                if subject in (None, one.subject) and visitor in (None, one.visitor) and source in (None, one.source):
                    _print_now(one, as_json)
        return
    filters = options.given(context, SightingFilters)
    filters["timezone"] = _zone(timezone) if since or until else None
    found = newest(client.sightings(gallery, **filters), limit)
    hint = "" if found or client.gallery(gallery).keep_sightings_days else _how_to_keep(gallery)
    headings = ("first seen", "last seen", "source", "subject", "score>")
    listing(found, headings, map(_cells, found), f"There are no such sightings.{hint}").show(as_json)


def attempts(
    client: Server,
    context: typer.Context,
    gallery: options.Gallery,
    subject: Annotated[str | None, typer.Option(help="Only where this subject was shown or claimed.")] = None,
    source: Annotated[str | None, typer.Option(help="Only this camera's.")] = None,
    since: Since = None,
    until: Until = None,
    timezone: Zone = None,
    limit: options.Limit = 100,
) -> Shown:
    """List the faces that were refused as not live, and the claims that failed."""
    filters = options.given(context, AttemptFilters)
    filters["timezone"] = _zone(timezone) if since or until else None
    found = newest(client.attempts(gallery, **filters), limit)
    hint = "" if found or client.gallery(gallery).keep_sightings_days else _how_to_keep(gallery)
    rows = [(_local(one.first_seen), one.source, one.cause, one.subject, one.claimed) for one in found]
    return listing(found, ("first seen", "source", "cause", "face of", "claimed"), rows, f"Nobody was refused.{hint}")


def attendance(
    client: Server,
    gallery: options.Gallery,
    since: Since = None,
    until: Until = None,
    timezone: Zone = None,
    csv: Annotated[str | None, typer.Option(metavar="FILE", help="Save it for a spreadsheet; - prints it.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show each subject's first and last sighting of each day."""
    zone = _zone(timezone)
    if csv:
        target = typer.get_binary_stream("stdout") if csv == STANDARD else csv
        client.save_attendance(gallery, target, since=since, until=until, timezone=zone)
        return None if csv == STANDARD else say(f"Wrote {csv}, in the time zone {zone}.")
    found = list(client.attendance(gallery, since=since, until=until, timezone=zone))
    rows = [(row.date, row.subject, _clock(row.first_seen), _clock(row.last_seen), row.sightings) for row in found]
    headings = (f"date ({zone})", "subject", "first seen", "last seen", "sightings>")
    return listing(found, headings, rows, "Nobody was seen.").show(as_json)


def _zone(given: str | None) -> str:
    from tzlocal import get_localzone_name

    return given or get_localzone_name() or "UTC"


def _how_to_keep(gallery: str) -> str:
    return f" To keep them: nearspan gallery keep {gallery} --days 30"


def _local(moment: str) -> str:
    return local_time(datetime.fromisoformat(moment).timestamp())


def _clock(moment: str) -> str:
    return f"{datetime.fromisoformat(moment):%H:%M:%S}"


def _cells(one: Sighting) -> Sequence[str | None]:
    who = one.subject or (f"(visitor {one.visitor})" if one.visitor else "(unknown)")
    return (
        _local(one.first_seen),
        _local(one.last_seen),
        one.source,
        who,
        None if one.score is None else f"{one.score:.2f}",
    )


def _print_now(one: Sighting, as_json: bool) -> None:
    first_seen, _, *rest = _cells(one)
    print(json.dumps(vars(one)) if as_json else printable("  ".join(filter(None, (first_seen, *rest)))), flush=True)
