"""The `sightings` and `attempts` commands."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, tzinfo
from typing import Annotated

import typer

from app.cli import options
from app.cli.connection import Server
from app.cli.exits import Failure
from app.cli.output import Shown, called, listing, newest, printable
from app.domain import zone_named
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
    zone = clocks_of(timezone)
    if follow:
        with suppress(KeyboardInterrupt):
            for one in client.follow_sightings(gallery):
                if subject in (None, one.subject) and visitor in (None, one.visitor) and source in (None, one.source):
                    _print_now(one, zone, as_json)
        return
    filters = options.given(context, SightingFilters)
    filters["timezone"] = zone_or_local(timezone) if since or until else None
    found = newest(client.sightings(gallery, **filters), limit)
    hint = "" if found or client.gallery(gallery).keep_sightings_days else how_to_keep(gallery)
    headings = ("first seen", "last seen", "source", "direction", "subject", "score>", "correction", "id")
    rows = [_cells(one, zone) for one in found]
    listing(found, headings, rows, f"There are no such sightings.{hint}").show(as_json)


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
    zone, filters = clocks_of(timezone), options.given(context, AttemptFilters)
    filters["timezone"] = zone_or_local(timezone) if since or until else None
    found = newest(client.attempts(gallery, **filters), limit)
    hint = "" if found or client.gallery(gallery).keep_sightings_days else how_to_keep(gallery)
    rows = [
        (
            local_moment(one.first_seen, zone),
            one.source,
            one.cause,
            one.subject and called(one.subject, one.display_name),
            one.claimed and called(one.claimed, one.claimed_display_name),
        )
        for one in found
    ]
    return listing(found, ("first seen", "source", "cause", "face of", "claimed"), rows, f"Nobody was refused.{hint}")


def zone_or_local(given: str | None) -> str:
    from tzlocal import get_localzone_name

    return given or get_localzone_name() or "UTC"


def how_to_keep(gallery: str) -> str:
    return f" To keep them: nearspan gallery keep {gallery} --days 30"


def clocks_of(timezone: str | None) -> tzinfo | None:
    """None stands for this machine's, as it does in `datetime`."""
    return zone_named(timezone) if timezone else None


def local_moment(moment: str, zone: tzinfo | None = None) -> str:
    return f"{datetime.fromisoformat(moment).astimezone(zone):%Y-%m-%d %H:%M:%S}"


def _cells(one: Sighting, zone: tzinfo | None) -> Sequence[str | None]:
    unknown = f"(visitor {one.visitor})" if one.visitor else "(unknown)"
    return (
        local_moment(one.first_seen, zone),
        local_moment(one.last_seen, zone),
        one.source,
        one.direction,
        called(one.subject, one.display_name) if one.subject else unknown,
        None if one.score is None else f"{one.score:.2f}",
        one.correction and ": ".join(filter(None, (one.correction, one.note))),
        one.id,
    )


def _print_now(one: Sighting, zone: tzinfo | None, as_json: bool) -> None:
    first_seen, _, *rest, _ = _cells(one, zone)
    print(json.dumps(vars(one)) if as_json else printable("  ".join(filter(None, (first_seen, *rest)))), flush=True)
