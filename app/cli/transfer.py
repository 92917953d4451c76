"""The `import` and `export` commands."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import jobs, options
from app.cli.connection import connected
from app.cli.exits import FAILURE, Failure
from app.cli.output import counted, say, show_json, table, warn
from app.cli.streams import STANDARD, input_from, output_to

if TYPE_CHECKING:
    from nearspan import Client, Gallery, Imported, SubjectSummary
    from nearspan.client.requests import Kind


def import_archive(
    gallery: options.Gallery,
    archive: Annotated[
        Path, typer.Argument(help="A zip or tar of subjects' folders, an export, or a .mat or .npz set.")
    ],
    kind: options.NewKind = None,
    subject_from: options.Layout = None,
    dry_run: options.DryRun = False,
    wait: options.Wait = True,
    as_json: options.Json = False,
    url: options.Url = None,
) -> None:
    """Enrol an archive, or an export."""
    from nearspan import Imported

    if archive.is_dir():
        raise Failure(f"{archive} is a folder. Use: nearspan enroll {gallery} {archive}")
    with connected(url) as client:
        with input_from(archive, "Uploading") as file:
            destination(client, gallery, None if dry_run else kind)
            job = client.start_import(gallery, file, subject_from=subject_from, dry_run=dry_run)
        if not wait:
            return jobs.leave(job, as_json)
        imported = jobs.follow(client, job, "Importing", Imported)
    if dry_run and not as_json:
        show_subjects(imported.subjects)
    return conclude(imported, as_json, "Would enrol" if dry_run else "Enrolled")


def export(
    gallery: options.Gallery,
    file: Annotated[str | None, typer.Argument(help="The zip to write, or - for standard output.")] = None,
    url: options.Url = None,
) -> None:
    """Save a gallery's samples as a zip, by default GALLERY.zip."""
    if file is None:
        file = f"{gallery}.zip"
        if Path(file).exists():
            raise Failure(f"{file} exists. To replace it, name it: nearspan export {gallery} {file}")
    with connected(url) as client, output_to(file, "Exporting") as stream:
        client.export(gallery, stream)
    if file != STANDARD:
        say(f"Wrote {file}.")


def destination(client: "Client", gallery: str, kind: "Kind | None") -> "Gallery":
    """The gallery to enrol in. With a `kind`, it is made if it is missing."""
    from nearspan import NearspanError

    try:
        found = client.gallery(gallery)
    except NearspanError as error:
        if error.code == "gallery_not_found" and kind:
            return client.create_gallery(gallery, kind, exist_ok=True)
        raise
    if kind not in (None, found.kind):
        raise Failure(f"{gallery} is a {found.kind} gallery, not a {kind} one. Choose another name.")
    return found


def show_subjects(subjects: Sequence["SubjectSummary"]) -> None:
    table(("subject", "samples>"), [(each.name, each.sample_count) for each in subjects], "There are no subjects.")


def conclude(imported: "Imported", as_json: bool, verb: str = "Enrolled") -> None:
    """Report on many files, and fail if any did."""
    if as_json:
        show_json(imported)
    else:
        for failed in imported.failed:
            warn(f"{failed.path}: {failed.detail}")
        others = {"already enrolled": imported.duplicates, "skipped": imported.skipped, "failed": imported.failed_count}
        rest = "".join(f", {count:,} {what}" for what, count in others.items() if count)
        say(f"{verb} {counted(imported.enrolled, 'sample')}{rest}.")
    if imported.failed_count:
        raise typer.Exit(FAILURE)
