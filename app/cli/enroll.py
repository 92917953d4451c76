"""The `enroll` command."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli import files, options, planning
from app.cli.connection import as_options, connected
from app.cli.exits import Failure
from app.cli.import_report import conclude
from app.cli.output import progress, show_json, warn
from nearspan.client.errors import ReportedError
from nearspan.core.domain import Box, Caution, Kind, SubjectFrom, subject_name
from nearspan.errors import AmbiguousLayout, NearspanError

if TYPE_CHECKING:
    from app.services.transfer.report import Report
    from nearspan import Client
    from nearspan.files.layouts import Plan

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".gz", ".mat", ".npz")
BAD_FILE_STATUSES = (413, 415, 422)


class UnreadableFile(NearspanError):
    code = "unreadable_file"


@dataclass
class Enrolling:
    """One run: each file is enrolled or fails by itself."""

    client: "Client"
    gallery: str
    box: list[int] | None
    report: "Report"

    def pictures(self, subject: str, paths: Sequence[Path]) -> None:
        """The server takes all or nothing, so a refused batch is halved until its bad files stand alone."""
        error = self._send(subject, paths, paths)
        if error and len(paths) == 1:
            self._fail(subject, paths[0], error)
        elif error:
            self.pictures(subject, paths[: len(paths) // 2])
            self.pictures(subject, paths[len(paths) // 2 :])

    def vectors(self, subject: str, path: Path) -> None:
        try:
            batches = files.vector_batches(path)
        except (NearspanError, OSError) as unreadable:
            return self._fail(subject, path, unreadable)
        for rows in batches:
            if error := self._send(subject, rows, [path] * len(rows)):
                return self._fail(subject, path, error)
        return None

    def _fail(self, subject: str, path: Path, error: NearspanError | OSError) -> None:
        if isinstance(error, OSError):
            error = UnreadableFile(f"{error.strerror}.")
        error.detail = as_options(error.detail.removeprefix(f"{path.name}: "))
        self.report.fail(str(path), error, subject)

    def _send(self, subject: str, samples: Any, sources: Sequence[Path]) -> NearspanError | OSError | None:
        try:
            answer = self.client.enroll(self.gallery, subject, samples, box=self.box)
        except OSError as error:
            return error
        except ReportedError as error:
            if error.status in BAD_FILE_STATUSES:
                return error
            raise
        for source, sample in zip(sources, answer.samples, strict=True):
            new = sample.status == "enrolled"
            self.report.count(subject, enrolled=new, duplicates=not new)
            for caution in map(Caution, sample.warning_codes, sample.warnings) if new else ():
                self.report.warn(str(source), subject, caution, sample.id, [Box(*box) for box in sample.boxes])
        return None


def enroll(
    gallery: options.Gallery,
    paths: Annotated[list[Path], typer.Argument(help="A folder of subjects' folders, or with --subject any files.")],
    subject: Annotated[str | None, typer.Option("--subject", "-s", help="Whose all these files are.")] = None,
    kind: options.NewKind = None,
    subject_from: options.Layout = None,
    roster: options.Roster = None,
    subject_column: options.SubjectColumn = None,
    file_column: options.FileColumn = None,
    roster_encoding: options.RosterEncoding = None,
    box: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="The part of each picture to use.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the subjects, and send nothing.")] = False,
    as_json: options.Json = False,
    url: options.Url = None,
) -> None:
    """Enrol files or a folder tree. Run it again to resume.

    \b
    nearspan enroll staff people/
    nearspan enroll staff --subject "Ann Lee" ann1.jpg ann2.jpg
    nearspan enroll staff badges/ --roster staff.xlsx --subject-column "Staff no."
    """
    from app.services.transfer.report import Report

    part, found = _parsed_box(box), files.find(paths)
    if archive := next((f for f in found if f.named and f.path.suffix.lower() in ARCHIVE_SUFFIXES), None):
        raise Failure(f"{archive.path} is an archive. Use: nearspan import {gallery} {archive.path}")
    if subject is not None and roster:
        raise Failure("--subject and --roster both say whose the files are. Give one of them.")
    roster_file = planning.RosterFile(roster, subject_column, file_column, roster_encoding)
    with connected(url) as client, _asking_plainly(roster is None):
        target = planning.existing_gallery(client, gallery, kind, may_be_missing=dry_run or kind is not None)
        kind = target.kind if target else kind or planning.likely_kind({file.content for file in found})
        known = planning.known_subjects(client, gallery) if target and (roster or dry_run) else {}
        plan = _plan(found, kind, subject, subject_from, roster_file, known)
        report = Report.foreseen(plan, known) if dry_run else Report.of(plan, known, dry_run=False)
        if roster or dry_run:  # Otherwise the server does, as it makes each subject.
            planning.warn_of_similar_names(report, plan, known)
        if not dry_run:
            target = target or client.create_gallery(gallery, kind, exist_ok=True)
            sources = [file.path for file in found]
            if plan.guessed:
                planning.check_guess(client, target, plan, subject_from, sources, report)
            if roster:
                planning.send_metadata(client, target, plan)
            _carry_out(Enrolling(client, gallery, part, report), plan, sources, kind)
            report.conclude(plan, known)
    if dry_run and as_json and not roster:
        return show_json(_sample_counts(plan))
    return conclude(planning.as_imported(report), as_json)


@contextmanager
def _asking_plainly(offer_subject: bool) -> Iterator[None]:
    try:
        yield
    except AmbiguousLayout as error:
        advice = " If they are all one subject's, give --subject NAME." * offer_subject
        raise Failure(as_options(error.detail) + advice) from None


def _plan(
    found: list[files.Found],
    kind: Kind,
    subject: str | None,
    subject_from: SubjectFrom | None,
    roster_file: planning.RosterFile,
    known: Collection[str],
) -> "Plan":
    """Each entry's position is its place among the files found."""
    from nearspan.files.entries import Entry
    from nearspan.files.layouts import Note, Plan
    from nearspan.files.roster_layouts import plan_files

    entries, roster = [Entry(file.name, 0, file.content, place) for place, file in enumerate(found)], roster_file.read()
    if subject is None:
        plan, paths = plan_files(entries, kind, subject_from, roster, known), {f.name: str(f.path) for f in found}
        plan.failed = [(paths.get(name, name), error) for name, error in plan.failed]
        return plan
    name, own = subject_name(subject), set(files.wanted(found, kind == "vector"))
    items = [(entry, name) for entry in entries if found[entry.position].path in own]
    return Plan(items, [Note(file.name, "It is hidden, or no sample.") for file in found if file.path not in own])


def _sample_counts(plan: "Plan") -> list[dict[str, Any]]:
    return [{"name": name, "sample_count": count} for name, count in Counter(name for _, name in plan.items).items()]


def _carry_out(run: Enrolling, plan: "Plan", sources: Sequence[Path], kind: Kind) -> None:
    by_subject, done = defaultdict(list), 0
    for entry, subject in plan.items:
        by_subject[subject].append(sources[entry.position])
    try:
        with progress("Enrolling", len(plan.items)) as show:
            for subject, paths in by_subject.items():
                for batch in files.batches(paths):
                    if kind == "vector":
                        for path in batch:
                            run.vectors(subject, path)
                    else:
                        run.pictures(subject, batch)
                    show(done := done + len(batch))
    except KeyboardInterrupt:
        for warning in run.report.warnings:  # A second run would not repeat them.
            warn(f"{warning['path']}: warning: {as_options(warning['detail'])}")
        stored = run.report.enrolled + run.report.duplicates
        warn(f"Stopped with {stored:,} enrolled. Run the same command again to resume.")
        raise


def _parsed_box(text: str | None) -> list[int] | None:
    if text is None:
        return None
    try:
        x, y, width, height = map(int, text.split(","))
    except ValueError:
        raise Failure("--box takes four whole numbers, such as 40,25,120,120.") from None
    return [x, y, width, height]
