"""The `source` and `passages` commands."""

import json
from contextlib import suppress
from datetime import datetime
from typing import Annotated

import typer

from app.cli import options
from app.cli.connection import Server
from app.cli.output import Shown, called, listing, local_time, printable, warn
from nearspan.schemas.passages import Source

source = typer.Typer(name="source", help="See which cameras and kiosks are online.")


@source.command("list")
def list_sources(client: Server, gallery: options.Gallery) -> Shown:
    """List the cameras and kiosks that have been heard from."""
    found = list(client.sources(gallery))
    rows = [(one.name, _state(one), _local(one.last_heard)) for one in found]
    return listing(found, ("source", "state", "last heard"), rows, "No camera or kiosk has been heard from.")


@source.command()
def forget(
    client: Server, gallery: options.Gallery, name: Annotated[str, typer.Argument(help="The source's name.")]
) -> Shown:
    """Take a camera that has gone off the list. Its sightings stay."""
    client.forget_source(gallery, name)
    return Shown({"forgotten": name}, printable(f"Forgot {name}."))


def passages(
    client: Server,
    gallery: options.Gallery,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON object for each.")] = False,
) -> None:
    """Print each passage as it happens, until Ctrl-C."""
    with suppress(KeyboardInterrupt):
        for one in client.follow_passages(gallery, on_connect=lambda: warn(f"Following the passages of {gallery}.")):
            who = "unknown" if one.subject is None else called(one.subject, one.display_name)
            line = "  ".join(filter(None, (_local(one.time), one.source, one.direction, who)))
            print(json.dumps(one.as_sent()) if as_json else printable(line), flush=True)


def _state(source: Source) -> str:
    return "online" if source.online else "offline" if source.heartbeats else "quiet"


def _local(moment: str) -> str | None:
    return local_time(datetime.fromisoformat(moment).timestamp())
