"""The `import` and `export` commands."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from app.cli import jobs, options
from app.cli.connection import Server
from app.cli.exits import Failure
from app.cli.import_report import conclude, report_stop
from app.cli.layout import Layout
from app.cli.leavers import Leavers
from app.cli.output import Shown, say
from app.cli.streams import STANDARD, input_from, output_to
from nearspan.core.domain import Kind, Limits
from nearspan.errors import NearspanError
from nearspan.files.entries import telling_path
from nearspan.schemas.fields import parse
from nearspan.schemas.galleries import Gallery
from nearspan.schemas.imports import Imported
from nearspan.schemas.jobs import JobReport

ROSTER_SUFFIXES = (".csv", ".tsv", ".xlsx")


def import_archive(
    client: Server,
    gallery: options.Gallery,
    archive: Annotated[
        Path | None, typer.Argument(help="A zip or tar of subjects' folders, an export, or a .mat or .npz set.")
    ] = None,
    kind: options.NewKind = None,
    *,
    layout: Layout,
    box: options.Box = None,
    yes: options.Yes = False,
    from_compreface: Annotated[
        str | None, typer.Option(metavar="URL", help="Copy a running CompreFace. Its key is in COMPREFACE_API_KEY.")
    ] = None,
    dry_run: options.DryRun = False,
    wait: options.Wait = True,
    as_json: options.Json = False,
) -> None:
    """Enrol an archive or an export, or bring metadata up to date from a roster.

    \b
    nearspan import staff people.zip
    nearspan import staff --roster staff.xlsx --subject-column "Staff no."
    nearspan import home --from-compreface http://compreface:8000
    """
    if from_compreface:
        from app.cli import compreface

        if archive or any(vars(layout).values()) or box or not wait or kind not in (None, "face"):
            raise Failure("--from-compreface fills a face gallery, and takes only --dry-run, --json and --url.")
        return conclude(compreface.copy(client, gallery, from_compreface, dry_run), as_json)
    if archive is None and layout.roster is None:
        raise Failure("There is nothing to import. Give an archive, a --roster, or both.")
    if archive and archive.is_dir():
        raise Failure(f"{archive} is a folder. Use: nearspan enroll {gallery} {archive}")
    if archive and archive.suffix.lower() in ROSTER_SUFFIXES:
        raise Failure(f"{archive} is a table. Use: nearspan import {gallery} --roster {archive} --subject-column NAME")
    if layout.retire_leavers and not wait:
        raise Failure("--retire-leavers goes by the import's report. Leave out --no-wait.")
    whose, part = layout.checked(), options.parsed_box(box)
    if archive:
        archive.stat()  # Before a gallery is made for it.
    if not existing_gallery(client, gallery, kind, may_be_missing=dry_run or kind is not None):
        if dry_run or kind is None:
            return conclude(client.preview_import(None, _listed(archive, kind), **whose), as_json)
        client.create_gallery(gallery, kind, exist_ok=True)
    with input_from(archive, "Uploading") if archive else nullcontext() as file:
        job = client.start_import(gallery, file, dry_run=dry_run, box=part, **whose)
    if not wait:
        return Shown(job, job.id).show(as_json)
    return conclude(follow_import(client, job), as_json, Leavers(client, gallery, layout.retire_leavers, yes))


def follow_import(client: Server, job: JobReport) -> Imported:
    try:
        return jobs.follow(client, job, "Importing", Imported)
    except KeyboardInterrupt:
        if so_far := client.job(job.id).result:
            report_stop(parse(Imported, so_far))
        raise


def _listed(archive: Path | None, kind: Kind | None) -> list[str]:
    """An archive's paths, for a preview."""
    from nearspan.files.archives import open_archive

    if archive is None:
        return []
    with archive.open("rb") as file, open_archive(file, Limits(), kind or "image") as opened:
        if any(entry.path.rpartition("/")[2] == "manifest.json" for entry in opened.entries):
            raise Failure("A dry run of an export needs its gallery. Make it with `nearspan gallery create`.")
        return [telling_path(entry.path, entry.content) for entry in opened.entries]


def export(
    client: Server,
    gallery: options.Gallery,
    file: Annotated[str | None, typer.Argument(help="The zip to write, or - for standard output.")] = None,
) -> None:
    """Save a gallery's samples as a zip, by default GALLERY.zip."""
    if file is None:
        file = f"{gallery}.zip"
        if Path(file).exists():
            raise Failure(f"{file} exists. To replace it, name it: nearspan export {gallery} {file}")
    with output_to(file, "Exporting") as stream:
        client.export(gallery, stream)
    if file != STANDARD:
        say(f"Wrote {file}. It leaves out sightings and attendance, which `nearspan backup` keeps.")


def existing_gallery(client: Server, name: str, kind: Kind | None, may_be_missing: bool) -> Gallery | None:
    try:
        found = client.gallery(name)
    except NearspanError as error:
        if error.code == "gallery_not_found" and may_be_missing:
            return None
        raise
    if kind not in (None, found.kind):
        raise Failure(f"{name} is a {found.kind} gallery, not a {kind} one. Choose another name.")
    return found
