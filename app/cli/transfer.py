"""The `import` and `export` commands."""

from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import jobs, options, planning
from app.cli.connection import connected
from app.cli.exits import Failure
from app.cli.import_report import conclude
from app.cli.output import say
from app.cli.streams import STANDARD, input_from, output_to
from nearspan.core.domain import Kind, Limits, SubjectFrom

if TYPE_CHECKING:
    from nearspan import Client
    from nearspan.schemas.galleries import Gallery
    from nearspan.schemas.imports import Imported

ROSTER_SUFFIXES = (".csv", ".tsv", ".xlsx")


def import_archive(
    gallery: options.Gallery,
    archive: Annotated[
        Path | None, typer.Argument(help="A zip or tar of subjects' folders, an export, or a .mat or .npz set.")
    ] = None,
    kind: options.NewKind = None,
    subject_from: options.Layout = None,
    roster: options.Roster = None,
    subject_column: options.SubjectColumn = None,
    file_column: options.FileColumn = None,
    roster_encoding: options.RosterEncoding = None,
    from_compreface: Annotated[
        str | None, typer.Option(metavar="URL", help="Copy a running CompreFace. Its key is in COMPREFACE_API_KEY.")
    ] = None,
    dry_run: options.DryRun = False,
    wait: options.Wait = True,
    as_json: options.Json = False,
    url: options.Url = None,
) -> None:
    """Enrol an archive or an export, or bring metadata up to date from a roster.

    \b
    nearspan import staff people.zip
    nearspan import staff --roster staff.xlsx --subject-column "Staff no."
    nearspan import home --from-compreface http://compreface:8000
    """
    from nearspan.schemas.imports import Imported

    if from_compreface:
        from app.cli import compreface

        if archive or roster or subject_from or not wait or kind not in (None, "face"):
            raise Failure("--from-compreface fills a face gallery, and takes only --dry-run, --json and --url.")
        with connected(url) as client:
            return conclude(compreface.copy(client, gallery, from_compreface, dry_run), as_json)
    if archive is None and roster is None:
        raise Failure("There is nothing to import. Give an archive, a --roster, or both.")
    if archive and archive.is_dir():
        raise Failure(f"{archive} is a folder. Use: nearspan enroll {gallery} {archive}")
    if archive and archive.suffix.lower() in ROSTER_SUFFIXES:
        raise Failure(f"{archive} is a table. Use: nearspan import {gallery} --roster {archive} --subject-column NAME")
    with connected(url) as client:
        with input_from(archive, "Uploading") if archive else nullcontext() as file:
            if not planning.existing_gallery(client, gallery, kind, may_be_missing=dry_run or kind is not None):
                if dry_run or kind is None:
                    roster_file = planning.RosterFile(roster, subject_column, file_column, roster_encoding)
                    return conclude(_foreseen(archive, kind, subject_from, roster_file), as_json)
                client.create_gallery(gallery, kind, exist_ok=True)
            job = client.start_import(
                gallery,
                file,
                roster=roster,
                subject_from=subject_from,
                subject_column=subject_column,
                file_column=file_column,
                roster_encoding=roster_encoding,
                dry_run=dry_run,
            )
        if not wait:
            return jobs.leave(job, as_json)
        imported = jobs.follow(client, job, "Importing", Imported)
    return conclude(imported, as_json)


def _foreseen(
    path: Path | None, kind: Kind | None, subject_from: SubjectFrom | None, roster_file: planning.RosterFile
) -> "Imported":
    """A dry run for a gallery that does not exist yet. It goes by the files' names."""
    from app.services.transfer.contents import survey
    from app.services.transfer.report import Report
    from nearspan.files.archives import open_archive

    with ExitStack() as stack:
        archive = None
        if path:
            archive = stack.enter_context(open_archive(stack.enter_context(path.open("rb")), Limits(), kind or "image"))
        kind = kind or planning.likely_kind({entry.content for entry in archive.entries} if archive else ())
        contents = survey(archive, kind, subject_from, roster_file.read())
    report = Report.foreseen(contents.plan, {})
    for _, listed in contents.items:
        for sample in () if isinstance(listed, str) else listed.samples:
            report.count(sample.subject, enrolled=1)
    planning.warn_of_similar_names(report, contents.plan, ())
    return planning.as_imported(report)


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


def destination(client: "Client", gallery: str, kind: Kind) -> "Gallery":
    """The gallery to enrol in, which is made if it is missing."""
    found = planning.existing_gallery(client, gallery, kind, may_be_missing=True)
    return found or client.create_gallery(gallery, kind, exist_ok=True)
