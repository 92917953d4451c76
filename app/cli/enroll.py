"""The `enroll` command."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Annotated, Unpack, cast

import typer

from app.cli import files, options
from app.cli.connection import Server, as_options
from app.cli.exits import Failure
from app.cli.files import Found
from app.cli.import_report import conclude, report_stop, show_subjects
from app.cli.layout import Layout
from app.cli.leavers import Leavers
from app.cli.output import progress
from app.cli.transfer import existing_gallery, follow_import
from nearspan.client.options import ImportOptions
from nearspan.core.domain import Kind, subject_name
from nearspan.errors import NearspanError
from nearspan.files.entries import telling_path
from nearspan.schemas.galleries import Gallery
from nearspan.schemas.imports import Imported, SkippedFile

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".gz", ".mat", ".npz")


def enroll(
    client: Server,
    gallery: options.Gallery,
    paths: Annotated[list[Path], typer.Argument(help="A folder of subjects' folders, or with --subject any files.")],
    subject: Annotated[str | None, typer.Option("--subject", "-s", help="Whose all these files are.")] = None,
    kind: options.NewKind = None,
    *,
    layout: Layout,
    box: options.Box = None,
    yes: options.Yes = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the subjects, and send nothing.")] = False,
    as_json: options.Json = False,
) -> None:
    """Enrol files or a folder tree. Run it again to resume.

    \b
    nearspan enroll staff people/
    nearspan enroll staff --subject "Ann Lee" ann1.jpg ann2.jpg
    nearspan enroll staff badges/ --roster staff.xlsx --subject-column "Staff no."
    """
    part, found = options.parsed_box(box), files.find(paths)
    if archive := next((f for f in found if f.named and f.path.suffix.lower() in ARCHIVE_SUFFIXES), None):
        raise Failure(f"{archive.path} is an archive. Use: nearspan import {gallery} {archive.path}")
    if subject is not None and (layout.roster or layout.same_as or layout.ask_similar):
        raise Failure("--subject says whose the files are. Leave out --roster, --same-as and --ask-similar.")
    whose = layout.checked()
    target = existing_gallery(client, gallery, kind, may_be_missing=dry_run or kind is not None)
    try:
        if dry_run:
            if subject is not None:
                whose["subject_from"] = "top"
            imported = client.preview_import(gallery if target else None, _paths(found, subject), **whose)
        else:
            samples = files.wanted(found, (target.kind if target else kind) == "vector")
            target = target or client.create_gallery(gallery, cast("Kind", kind), exist_ok=True)
            if subject is None:
                imported = _import(client, gallery, found, samples, box=part, **whose)
            else:
                imported = _enroll(client, target, subject_name(subject), found, samples, part)
    except NearspanError as error:
        if error.code != "ambiguous_layout" or layout.roster or "similar" in error.extras:
            raise
        raise Failure(f"{as_options(error.detail)} If they are all one subject's, give --subject NAME.") from None
    if dry_run and as_json and not layout.roster:
        return show_subjects(imported)
    return conclude(imported, as_json, Leavers(client, gallery, layout.retire_leavers, yes))


def _paths(found: Sequence[Found], subject: str | None) -> list[str]:
    """For a preview."""
    if not found:
        raise Failure("There are no files there.")
    folder = None if subject is None else subject_name(subject)
    return [telling_path(f"{folder}/{Path(file.name).name}" if folder else file.name, file.content) for file in found]


def _import(
    client: Server, gallery: str, found: Sequence[Found], samples: Sequence[Path], **how: Unpack[ImportOptions]
) -> Imported:
    """Send the files as one archive. Of those that are no samples, or cannot be read, only the names are sent."""
    from nearspan.files.packed_files import PackedFiles

    sent, local = {path for path in samples if not files.why_unreadable(path)}, {file.name: file.path for file in found}
    with progress("Uploading") as report:
        archive = PackedFiles(((file.name, file.path if file.path in sent else None) for file in found), report)
        job = client.start_import(gallery, cast("IO[bytes]", archive), **how)
    imported, failed = follow_import(client, job), []
    for file in imported.failed:
        if file.path in local and (reason := files.why_unreadable(local[file.path])):
            file = replace(file, code=files.UNREADABLE, detail=reason)
        failed.append(replace(file, path=str(local.get(file.path, file.path))))
    warnings = [replace(warning, path=str(local.get(warning.path, warning.path))) for warning in imported.warnings]
    return replace(imported, failed=failed, warnings=warnings)


def _enroll(
    client: Server,
    gallery: Gallery,
    subject: str,
    found: Sequence[Found],
    samples: Sequence[Path],
    box: list[int] | None,
) -> Imported:
    """One subject's files need no import, and so do not wait for the gallery's other jobs."""
    from app.cli.tally import Tally

    tally, done = Tally(client, gallery.name, box), 0
    try:
        with progress("Enrolling", len(samples)) as report:
            for batch in files.batches(samples):
                tally.enroll_files(subject, batch, are_vectors=gallery.kind == "vector")
                report(done := done + len(batch))
    except KeyboardInterrupt:
        report_stop(tally.result())
        raise
    sent = set(samples)
    skipped = [SkippedFile(file.name, "It is hidden, or no sample.") for file in found if file.path not in sent]
    return replace(tally.result(), skipped=len(skipped), skipped_files=skipped)
