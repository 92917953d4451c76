"""The `visitor` commands."""

import shlex
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from app.cli import catalogue, options
from app.cli.connection import Server
from app.cli.exits import confirm
from app.cli.output import Shown, called, counted, listing, local_time, say, warn
from nearspan.client.targets import writing
from nearspan.schemas.sightings import Visitor

VisitorId = Annotated[str, typer.Argument(help="The visitor's id, from `visitor list`.")]
visitor = typer.Typer(name="visitor", help="List, name and dismiss unknown faces.")


@visitor.command("list")
def list_visitors(client: Server, gallery: options.Gallery) -> Shown:
    """List the unknown faces, grouped by person, each with the member whom they are likely to be."""
    found = list(client.visitors(gallery))
    is_off = not found and not client.gallery(gallery).keep_unknown_faces
    hint = f" To keep them: nearspan gallery keep {gallery} --days 30 --unknown-faces" if is_off else ""
    headings = ("id", "sightings>", "pictures>", "first seen", "last seen", "likely to be")
    return listing(found, headings, map(_cells, found), f"There are no visitors.{hint}")


def _cells(one: Visitor) -> tuple[object, ...]:
    times = (local_time(datetime.fromisoformat(moment).timestamp()) for moment in (one.first_seen, one.last_seen))
    likely = one.suggestion and called(one.suggestion.subject, one.suggestion.display_name)
    return one.id, one.sighting_count, len(one.pictures), *times, likely


@visitor.command("save")
def save_visitor(
    client: Server,
    gallery: options.Gallery,
    visitor_id: VisitorId,
    folder: Annotated[Path, typer.Argument(help="Where to put the PNG files.")],
) -> None:
    """Save a visitor's pictures, and one of the member whom they are likely to be."""
    found = client.visitor(gallery, visitor_id)
    folder.mkdir(parents=True, exist_ok=True)
    for number, picture in enumerate(found.pictures, 1):
        with writing(folder / f"{visitor_id}-{number}.png") as file:
            file.write(client.visitor_picture(gallery, visitor_id, picture))
    say(f"Wrote {counted(len(found.pictures), 'picture')} to {folder}.")
    if likely := found.suggestion:
        with writing(member := folder / f"{visitor_id}-member.png") as file:
            file.write(client.sample_image(gallery, likely.sample_id))
        say(f"Is this {called(likely.subject, likely.display_name)}? Compare them with {member.name}. If it is:")
        shown = " ".join(f"--picture {picture}" for picture in found.pictures)
        say(f"nearspan visitor enroll {gallery} {visitor_id} {shlex.quote(likely.subject)} {shown}")


@visitor.command("enroll")
def enroll_visitor(
    client: Server,
    gallery: options.Gallery,
    visitor_id: VisitorId,
    subject: options.Subject,
    picture: Annotated[list[str] | None, typer.Option(metavar="ID", help="Only this picture. Repeat it.")] = None,
) -> Shown:
    """Enrol a visitor under a name, new or known."""
    enrolled = client.enroll_visitor(gallery, visitor_id, subject, pictures=picture or None)
    for warning in dict.fromkeys(warning for sample in enrolled.samples for warning in sample.warnings):
        warn(warning)
    undo = f"To undo it: nearspan visitor unenroll {gallery} {visitor_id}"
    return Shown(enrolled, f"Enrolled {counted(len(enrolled.samples), 'sample')} of {enrolled.subject}. {undo}")


@visitor.command("unenroll")
def unenroll_visitor(client: Server, gallery: options.Gallery, visitor_id: VisitorId) -> Shown:
    """Undo `visitor enroll`: erase the samples that it made, and give the visitor their sightings back."""
    reference = client.unenroll_visitor(gallery, visitor_id)
    return catalogue.erased(f"the samples that came from the visitor {visitor_id}", reference)


@visitor.command("delete")
def delete_visitor(client: Server, gallery: options.Gallery, visitor_id: VisitorId, yes: options.Yes = False) -> Shown:
    """Erase a visitor's pictures and sightings."""
    count = client.visitor(gallery, visitor_id).sighting_count
    confirm(f"Erase this visitor and their {counted(count, 'sighting')} for good?", yes)
    return catalogue.erased(f"the visitor {visitor_id}", client.delete_visitor(gallery, visitor_id))
