"""The `gallery`, `subject` and `sample` commands."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli import options
from app.cli.connection import connected
from app.cli.exits import Failure, confirm
from app.cli.output import as_text, counted, local_time, metadata_line, printable, say, show, show_json, table
from nearspan.core.domain import Kind
from nearspan.errors import NearspanError
from nearspan.schemas.galleries import Gallery, Keeping

if TYPE_CHECKING:
    from nearspan import Client

SampleId = Annotated[str, typer.Argument(help="The sample's id, from `subject show`.")]
gallery = typer.Typer(name="gallery", help="Make, list and erase galleries.")
subject = typer.Typer(name="subject", help="List, describe, rename, merge and erase subjects.")
sample = typer.Typer(name="sample", help="Save or erase one sample.")


@gallery.command()
def create(
    name: options.Gallery,
    kind: Annotated[Kind, typer.Option(help="What the gallery takes.")],
    as_json: options.Json = False,
    url: options.Url = None,
) -> None:
    """Make a gallery.

    \b
    face       ordinary photos: the server finds and aligns the face
    face_crop  faces that are already cut out and framed alike
    knuckle    knuckle regions, about twice as wide as high
    image      any other aligned pictures
    vector     your own features or embeddings
    """
    with connected(url) as client:
        made = client.create_gallery(name, kind)
    show(made, as_json, f"Made the {kind} gallery {name}. Next: nearspan enroll {name} FOLDER")


@gallery.command("list")
def list_galleries(as_json: options.Json = False, url: options.Url = None) -> None:
    """List the galleries."""
    with connected(url) as client:
        found = list(client.galleries())
    return show_json(found) if as_json else _gallery_table(found)


@gallery.command("show")
def show_gallery(name: options.Gallery, as_json: options.Json = False, url: options.Url = None) -> None:
    """Show one gallery."""
    with connected(url) as client:
        found = client.gallery(name)
    return show_json(found) if as_json else _gallery_table([found])


@gallery.command()
def keep(
    name: options.Gallery,
    days: Annotated[float | None, typer.Option(min=0, help="How long to keep sightings; 0 for not at all.")] = None,
    unknown_faces: Annotated[bool | None, typer.Option(help="Keep unknown faces for as long, as visitors.")] = None,
    yes: options.Yes = False,
    as_json: options.Json = False,
    url: options.Url = None,
) -> None:
    """Show or set what a gallery keeps of its sightings."""
    changes: Keeping = {} if days is None else {"keep_sightings_days": days}
    if unknown_faces is not None:
        changes["keep_unknown_faces"] = unknown_faces
    with connected(url) as client:
        now = client.gallery(name)
        shorter = days is not None and days < (now.keep_sightings_days or 0)
        if shorter or (unknown_faces is False and now.keep_unknown_faces):
            confirm(f"Erase what {name} is no longer to keep?", yes)
        if changes:
            now = client.update_gallery(name, **changes)
    what = "sightings and unknown faces" if now.keep_unknown_faces else "sightings"
    kept = f"{what} for {now.keep_sightings_days:g} days" if now.keep_sightings_days else "no sightings"
    show(now, as_json, f"{name} keeps {kept}.")


@gallery.command("delete")
def delete_gallery(
    name: options.Gallery, yes: options.Yes = False, as_json: options.Json = False, url: options.Url = None
) -> None:
    """Erase a gallery, with its samples and models."""
    with connected(url) as client:
        confirm(f"Erase {name} and its {counted(client.gallery(name).subjects, 'subject')} for good?", yes)
        reference = client.delete_gallery(name)
    show_erasure(name, reference, as_json)


def _gallery_table(found: list[Gallery]) -> None:
    rows = [(g.name, g.kind, g.subjects, g.samples, g.model, "pending" if g.erasure_pending else None) for g in found]
    headings = ("name", "kind", "subjects>", "samples>", "model>", "erasure")
    table(headings, rows, "There are no galleries. Make one with `nearspan gallery create`.")


@subject.command("list")
def list_subjects(
    gallery: options.Gallery,
    search: Annotated[str | None, typer.Option(help="Words in the name or metadata, in any case or accents.")] = None,
    like: Annotated[str | None, typer.Option(help="A name, to list those that are nearly the same.")] = None,
    as_json: options.Json = False,
    url: options.Url = None,
) -> None:
    """List a gallery's subjects."""
    with connected(url) as client:
        found = list(client.subjects(gallery, search, like=like))
    if as_json:
        return show_json(found)
    columns = 3 if any(s.metadata for s in found) else 2
    rows = [(s.name, s.sample_count, metadata_line(s.metadata)) for s in found]
    return table(("name", "samples>", "metadata")[:columns], [r[:columns] for r in rows], "There are no such subjects.")


@subject.command("show")
def show_subject(
    gallery: options.Gallery, name: options.Subject, as_json: options.Json = False, url: options.Url = None
) -> None:
    """Show a subject's metadata and samples."""
    with connected(url) as client:
        found = client.subject(gallery, name)
    if as_json:
        return show_json(found)
    for field, value in found.metadata.items():
        say(f"{field}: {as_text(value)}")
    rows = [(s.id, s.filename, s.created and local_time(s.created)) for s in found.samples]
    return table(("sample", "file", "enrolled"), rows, "There are no samples yet.")


@subject.command("set")
def set_metadata(
    gallery: options.Gallery,
    name: options.Subject,
    fields: Annotated[list[str] | None, typer.Argument(help="FIELD=TEXT, for each field to set.")] = None,
    metadata: Annotated[str | None, typer.Option(metavar="JSON", help="An object that replaces it all.")] = None,
    unset: Annotated[list[str] | None, typer.Option(metavar="FIELD", help="A field to remove.")] = None,
    as_json: options.Json = False,
    url: options.Url = None,
) -> None:
    """Set a subject's metadata. One who does not exist is made, with no samples.

    \b
    nearspan subject set staff 0042 name="Ada Lovelace" team=Research
    nearspan subject set staff 0042 --metadata '{"name": "Ada", "floors": [1, 3]}'
    """
    if malformed := [field for field in fields or () if "=" not in field]:
        raise Failure(f"{malformed[0]!r} is no FIELD=TEXT. For JSON, use --metadata.")
    with connected(url) as client:
        values = _present_metadata(client, gallery, name) if metadata is None else _json_object(metadata)
        values |= dict(field.partition("=")[::2] for field in fields or ())
        now = client.set_metadata(gallery, name, {k: v for k, v in values.items() if k not in (unset or ())})
    show(now, as_json, f"{now.name} has the metadata {as_text(now.metadata)}")


def _present_metadata(client: "Client", gallery: str, name: str) -> dict[str, Any]:
    try:
        return client.subject(gallery, name).metadata
    except NearspanError as error:
        if error.code != "subject_not_found":
            raise
    return {}


def _json_object(text: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(value := json.loads(text), dict):
            return value
    raise Failure("""--metadata takes a JSON object, such as '{"name": "Ada"}'.""")


@subject.command()
def rename(
    gallery: options.Gallery,
    name: options.Subject,
    new_name: Annotated[str, typer.Argument(help="The name to give them.")],
    merge: Annotated[bool, typer.Option("--merge", help="If the name is taken, give its owner these samples.")] = False,
    as_json: options.Json = False,
    url: options.Url = None,
) -> None:
    """Rename a subject, or merge them into another."""
    with connected(url) as client:
        now = client.rename_subject(gallery, name, new_name, merge=merge)
    show(now, as_json, f"{name} is now {now.name}, with {counted(len(now.samples), 'sample')}.")


@subject.command("delete")
def delete_subject(
    gallery: options.Gallery,
    name: options.Subject,
    yes: options.Yes = False,
    as_json: options.Json = False,
    url: options.Url = None,
) -> None:
    """Erase a subject and all that was learned from them."""
    with connected(url) as client:
        samples = counted(len(client.subject(gallery, name).samples), "sample")
        confirm(f"Erase {printable(name)} and their {samples} for good?", yes)
        reference = client.delete_subject(gallery, name)
    show_erasure(name, reference, as_json)


@sample.command()
def save(
    gallery: options.Gallery,
    sample_id: SampleId,
    file: Annotated[Path, typer.Argument(help="The PNG to write.")],
    url: options.Url = None,
) -> None:
    """Save the region that was kept of a sample."""
    from nearspan.client.transport import writing

    with connected(url) as client, writing(file) as png:
        png.write(client.sample_image(gallery, sample_id))
    say(f"Wrote {file}.")


@sample.command("delete")
def delete_sample(
    gallery: options.Gallery,
    sample_id: SampleId,
    yes: options.Yes = False,
    as_json: options.Json = False,
    url: options.Url = None,
) -> None:
    """Erase a sample. A subject goes with their last one, unless they have metadata."""
    with connected(url) as client:
        confirm("Erase the sample for good?", yes)
        reference = client.delete_sample(gallery, sample_id)
    show_erasure(sample_id, reference, as_json)


def show_erasure(name: str, reference: str, as_json: bool) -> None:
    follow = f"`nearspan audit --reference {reference}` says when that is done."
    show({"erased": name, "reference": reference}, as_json, f"Deleted {name}, and erasing its traces. {follow}")
