"""The `gallery`, `subject` and `sample` commands."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli import options
from app.cli.connection import Server
from app.cli.exits import Failure, confirm
from app.cli.output import (
    Shown,
    as_text,
    called,
    counted,
    listing,
    local_time,
    metadata_line,
    printable,
    say,
    table,
    warn,
)
from app.cli.sightings import Zone, zone_or_local
from nearspan.client.targets import writing
from nearspan.core.domain import Kind
from nearspan.errors import NearspanError
from nearspan.schemas.galleries import Gallery, Keeping, SubjectDetail, SubjectUpdate

SampleId = Annotated[str, typer.Argument(help="The sample's id, from `subject show`.")]
IfMatch = Annotated[
    str | None, typer.Option(metavar="ETAG", help="Only if they are unchanged since `subject show --json` gave this.")
]
gallery = typer.Typer(name="gallery", help="Make, list and erase galleries.")
subject = typer.Typer(name="subject", help="List, describe, rename, merge, retire and erase subjects.")
sample = typer.Typer(name="sample", help="Save or erase one sample.")


@gallery.command()
def create(
    client: Server,
    name: options.Gallery,
    kind: Annotated[Kind, typer.Option(help="What the gallery takes.")],
) -> Shown:
    """Make a gallery.

    \b
    face       ordinary photos: the server finds and aligns the face
    face_crop  faces that are already cut out and framed alike
    hand       photos of the back of a hand: the server finds its knuckles
    knuckle    knuckle regions, about twice as wide as high
    image      any other aligned pictures
    vector     your own features or embeddings
    """
    made = client.create_gallery(name, kind)
    return Shown(made, f"Made the {kind} gallery {name}. Next: nearspan enroll {name} FOLDER")


@gallery.command("list")
def list_galleries(client: Server) -> Shown:
    """List the galleries."""
    found = list(client.galleries())
    return Shown(found, lambda: _gallery_table(found))


@gallery.command("show")
def show_gallery(client: Server, name: options.Gallery) -> Shown:
    """Show one gallery."""
    found = client.gallery(name)
    return Shown(found, lambda: _gallery_table([found]))


@gallery.command()
def keep(
    client: Server,
    name: options.Gallery,
    days: Annotated[float | None, typer.Option(min=0, help="How long to keep sightings; 0 for not at all.")] = None,
    unknown_faces: Annotated[bool | None, typer.Option(help="Keep unknown faces for as long, as visitors.")] = None,
    yes: options.Yes = False,
) -> Shown:
    """Show or set what a gallery keeps of its sightings."""
    changes: Keeping = {} if days is None else {"keep_sightings_days": days}
    if unknown_faces is not None:
        changes["keep_unknown_faces"] = unknown_faces
    now = client.gallery(name)
    shorter = days is not None and days < (now.keep_sightings_days or 0)
    if shorter or (unknown_faces is False and now.keep_unknown_faces):
        confirm(f"Erase what {name} is no longer to keep?", yes)
    if changes:
        now = client.update_gallery(name, **changes)
    what = "sightings and unknown faces" if now.keep_unknown_faces else "sightings"
    kept = f"{what} for {now.keep_sightings_days:g} days" if now.keep_sightings_days else "no sightings"
    return Shown(now, f"{name} keeps {kept}.")


@gallery.command("delete")
def delete_gallery(client: Server, name: options.Gallery, yes: options.Yes = False) -> Shown:
    """Erase a gallery, with its samples and models."""
    confirm(f"Erase {name} and its {counted(client.gallery(name).subjects, 'subject')} for good?", yes)
    return erased(name, client.delete_gallery(name))


def _gallery_table(found: list[Gallery]) -> None:
    rows = [(g.name, g.kind, g.subjects, g.samples, g.model, "pending" if g.erasure_pending else None) for g in found]
    headings = ("name", "kind", "subjects>", "samples>", "model>", "erasure")
    table(headings, rows, "There are no galleries. Make one with `nearspan gallery create`.")


@subject.command("list")
def list_subjects(
    client: Server,
    gallery: options.Gallery,
    search: Annotated[str | None, typer.Option(help="Words in the name or metadata, in any case or accents.")] = None,
    like: Annotated[str | None, typer.Option(help="A name, to list those that are nearly the same.")] = None,
) -> Shown:
    """List a gallery's subjects."""
    found = list(client.subjects(gallery, search, like=like))
    optional: dict[str, Sequence[object]] = {
        "display name": [s.display_name for s in found],
        "expires": ["retired" if s.retired else s.expires for s in found],
        "metadata": [metadata_line(s.metadata) for s in found],
    }
    columns: dict[str, Sequence[object]] = {
        "name": [s.name for s in found],
        "samples>": [s.sample_count for s in found],
    }
    columns |= {heading: cells for heading, cells in optional.items() if any(cells)}
    return listing(found, list(columns), zip(*columns.values(), strict=True), "There are no such subjects.")


@subject.command("show")
def show_subject(client: Server, gallery: options.Gallery, name: options.Subject) -> Shown:
    """Show a subject's metadata and samples."""
    found = client.subject(gallery, name)
    return Shown(found, lambda: _describe(found))


def _describe(found: SubjectDetail) -> None:
    retired = found.retired and local_time(found.retired)
    for label, text in (("Display name", found.display_name), ("Expires", found.expires), ("Retired", retired)):
        if text:
            say(f"{label}: {text}")
    for field, value in found.metadata.items():
        say(f"{field}: {as_text(value)}")
    rows = [(s.id, s.filename, s.created and local_time(s.created)) for s in found.samples]
    table(("sample", "file", "enrolled"), rows, "There are no samples yet.")


@subject.command("set")
def set_metadata(
    client: Server,
    gallery: options.Gallery,
    name: options.Subject,
    fields: Annotated[list[str] | None, typer.Argument(help="FIELD=TEXT, for each field to set.")] = None,
    metadata: Annotated[str | None, typer.Option(metavar="JSON", help="An object that replaces it all.")] = None,
    unset: Annotated[list[str] | None, typer.Option(metavar="FIELD", help="A field to remove.")] = None,
    display_name: Annotated[str | None, typer.Option(help='What to call them; "" for their name.')] = None,
    expires: Annotated[str | None, typer.Option(metavar="DATE", help='Their last day, in UTC; "" for none.')] = None,
    if_match: IfMatch = None,
    yes: options.Yes = False,
) -> Shown:
    """Set a subject's metadata, display name or last day. One who does not exist is made, with no samples.

    \b
    nearspan subject set staff 0042 team=Research --display-name "Ada Lovelace" --expires 2027-12-31
    nearspan subject set staff 0042 --metadata '{"name": "Ada", "floors": [1, 3]}'
    """
    if malformed := [field for field in fields or () if "=" not in field]:
        raise Failure(f"{malformed[0]!r} is no FIELD=TEXT. For JSON, use --metadata.")
    changes: SubjectUpdate = {} if display_name is None else {"display_name": display_name}
    if expires is not None:
        changes["expires"] = expires or None
        with suppress(ValueError):  # The server says what is wrong with it.
            if date.fromisoformat(expires) < datetime.now(UTC).date():
                confirm(
                    f"{expires} has passed. Retire {printable(name)}, and erase their biometric data for good?", yes
                )
    whole = {} if metadata is None else _json_object(metadata)
    edits = dict(field.partition("=")[::2] for field in fields or ())
    now = None
    while now is None:
        before = _subject_or_none(client, gallery, name)
        values = (before.metadata if before and metadata is None else whole) | edits
        values = {field: value for field, value in values.items() if field not in (unset or ())}
        tag = if_match or (before.etag if before else None)
        try:
            now = client.set_metadata(gallery, name, values, if_match=tag, if_new=not tag)
        except NearspanError as error:
            if if_match or error.code != "subject_changed":  # Or else somebody's change is read, and kept.
                raise
    if changes:
        changed = client.update_subject(gallery, name, if_match=now.etag if if_match else None, **changes)
        return Shown(changed, lambda: _describe(changed))
    return Shown(now, f"{now.name} has the metadata {as_text(now.metadata)}")


def _subject_or_none(client: Server, gallery: str, name: str) -> SubjectDetail | None:
    try:
        return client.subject(gallery, name)
    except NearspanError as error:
        if error.code != "subject_not_found":
            raise
    return None


def _json_object(text: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(value := json.loads(text), dict):
            return value
    raise Failure("""--metadata takes a JSON object, such as '{"name": "Ada"}'.""")


@subject.command()
def rename(
    client: Server,
    gallery: options.Gallery,
    name: options.Subject,
    new_name: Annotated[str, typer.Argument(help="The name to give them.")],
    merge: Annotated[bool, typer.Option("--merge", help="If the name is taken, give its owner these samples.")] = False,
    prefer: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help="In a merge, keep this subject's value. Repeat it.")
    ] = None,
    if_match: IfMatch = None,
) -> Shown:
    """Rename a subject, or merge them into another. A merge says which differing details it dropped."""
    if prefer and not merge:
        raise Failure("--prefer chooses among the details of a merge. Add --merge.")
    both = [_subject_or_none(client, gallery, one) for one in (name, new_name) if merge]
    now = client.rename_subject(gallery, name, new_name, merge=merge, prefer=prefer or (), if_match=if_match)
    for was in filter(None, both):
        details = [(field, value, now.metadata.get(field)) for field, value in was.metadata.items()]
        for field, value, kept in [("display name", was.display_name, now.display_name), *details]:
            if value not in (None, "", kept):
                warn(f"Dropped the {field} of {was.name}, {as_text(value)}, and kept {as_text(kept)}.")
    return Shown(now, f"{name} is now {now.name}, with {counted(len(now.samples), 'sample')}.")


@subject.command()
def retire(client: Server, gallery: options.Gallery, name: options.Subject, yes: options.Yes = False) -> Shown:
    """Erase a subject's biometric data, and keep their details and attendance."""
    found = client.subject(gallery, name)
    who, samples = printable(called(name, found.display_name)), counted(len(found.samples), "sample")
    confirm(f"Retire {who}, and erase their {samples} for good?", yes)
    return erased(f"the biometric data of {name}", client.retire_subject(gallery, name))


@subject.command("export")
def export_subject(
    client: Server,
    gallery: options.Gallery,
    name: options.Subject,
    file: Annotated[Path, typer.Argument(help="The zip to write.")],
    timezone: Zone = None,
) -> None:
    """Save all that is held on a subject, for them to read."""
    client.export_subject(gallery, name, file, timezone=zone_or_local(timezone))
    say(f"Wrote {file}. Unpack it, and open index.html.")


@subject.command("delete")
def delete_subject(client: Server, gallery: options.Gallery, name: options.Subject, yes: options.Yes = False) -> Shown:
    """Erase a subject and all that was learned from them."""
    found = client.subject(gallery, name)
    who, samples = printable(called(name, found.display_name)), counted(len(found.samples), "sample")
    confirm(f"Erase {who} and their {samples} for good?", yes)
    return erased(name, client.delete_subject(gallery, name))


@sample.command()
def save(
    client: Server,
    gallery: options.Gallery,
    sample_id: SampleId,
    file: Annotated[Path, typer.Argument(help="The PNG to write.")],
) -> None:
    """Save the region that was kept of a sample."""
    with writing(file) as png:
        png.write(client.sample_image(gallery, sample_id))
    say(f"Wrote {file}.")


@sample.command("delete")
def delete_sample(client: Server, gallery: options.Gallery, sample_id: SampleId, yes: options.Yes = False) -> Shown:
    """Erase a sample. A subject goes with their last one, unless they have metadata."""
    confirm("Erase the sample for good?", yes)
    return erased(sample_id, client.delete_sample(gallery, sample_id))


def erased(name: str, reference: str) -> Shown:
    follow = f"`nearspan audit --reference {reference}` says when that is done."
    return Shown({"erased": name, "reference": reference}, f"Deleted {name}, and erasing its traces. {follow}")
