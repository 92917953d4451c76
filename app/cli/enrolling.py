"""The `enroll` command."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli import files, options, transfer
from app.cli.connection import as_options, connected
from app.cli.exits import Failure
from app.cli.output import progress, show_json, warn
from nearspan import errors
from nearspan.domain import Kind, SubjectFrom, subject_name

if TYPE_CHECKING:
    from nearspan import Client, FailedFile, Imported

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".gz", ".mat", ".npz")
BAD_FILE_STATUSES = (413, 415, 422)


@dataclass
class Enrolling:
    """One run: each file is enrolled or fails by itself."""

    client: "Client"
    gallery: str
    box: list[int] | None
    statuses: Counter[str] = field(default_factory=Counter)
    failed: list["FailedFile"] = field(default_factory=list)

    def pictures(self, subject: str, paths: Sequence[Path]) -> None:
        """The server takes all or nothing, so a refused batch is halved until its bad files stand alone."""
        error = self._send(subject, paths, paths)
        if error and len(paths) == 1:
            self.fail(paths[0], error)
        elif error:
            self.pictures(subject, paths[: len(paths) // 2])
            self.pictures(subject, paths[len(paths) // 2 :])

    def vectors(self, subject: str, path: Path) -> None:
        try:
            batches = files.vector_batches(path)
        except (errors.NearspanError, OSError) as unreadable:
            return self.fail(path, unreadable)
        for rows in batches:
            if error := self._send(subject, rows, [path] * len(rows)):
                return self.fail(path, error)
        return None

    def fail(self, path: Path, error: Any) -> None:
        from nearspan import FailedFile

        if isinstance(error, OSError):
            return self.failed.append(FailedFile(str(path), "unreadable_file", f"{error.strerror}."))
        detail = as_options(error.detail.removeprefix(f"{path.name}: "))
        if boxes := isinstance(error.problem, dict) and error.problem.get("boxes"):
            detail += " The boxes: " + "  ".join(",".join(map(str, box)) for box in boxes)
        return self.failed.append(FailedFile(str(path), error.code, detail))

    def outcome(self, skipped: int) -> "Imported":
        from nearspan import Imported

        return Imported(self.statuses["enrolled"], self.statuses["duplicate"], skipped, len(self.failed), self.failed)

    def _send(self, subject: str, samples: Any, sources: Sequence[Path]) -> Exception | None:
        from nearspan import NearspanError

        try:
            answer = self.client.enroll(self.gallery, subject, samples, box=self.box)
        except OSError as error:
            return error
        except NearspanError as error:
            if error.status in BAD_FILE_STATUSES:
                return error
            raise
        for source, sample in zip(sources, answer.samples, strict=True):
            self.statuses[sample.status] += 1
            for warning in sample.warnings if sample.status == "enrolled" else ():
                warn(f"{source}: warning: {warning}")
        return None


@dataclass(frozen=True)
class Work:
    by_subject: dict[str, list[Path]]
    skipped: int
    misplaced: list[tuple[Path, errors.NearspanError]]


def enroll(
    gallery: options.Gallery,
    paths: Annotated[list[Path], typer.Argument(help="A folder of subjects' folders, or with --subject any files.")],
    subject: Annotated[str | None, typer.Option("--subject", "-s", help="Whose all these files are.")] = None,
    kind: options.NewKind = None,
    subject_from: options.Layout = None,
    box: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="The part of each picture to use.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the subjects, and send nothing.")] = False,
    as_json: options.Json = False,
    url: options.Url = None,
) -> None:
    """Enrol files or a folder tree. Run it again to resume.

    \b
    nearspan enroll staff people/
    nearspan enroll staff --subject "Ann Lee" ann1.jpg ann2.jpg
    """
    from nearspan import SubjectSummary

    part, found = _parsed_box(box), files.find(paths)
    if archive := next((f for f in found if f.named and f.path.suffix.lower() in ARCHIVE_SUFFIXES), None):
        raise Failure(f"{archive.path} is an archive. Use: nearspan import {gallery} {archive.path}")
    with connected(url) as client:
        gallery_kind = kind or client.gallery(gallery).kind
        work = _by_layout(found, gallery_kind, subject_from) if subject is None else _all(found, gallery_kind, subject)
        if dry_run:
            listed = [SubjectSummary(name, len(own)) for name, own in work.by_subject.items()]
            return show_json(listed) if as_json else transfer.show_subjects(listed)
        transfer.destination(client, gallery, kind)
        run = Enrolling(client, gallery, part)
        try:
            _carry_out(run, work, gallery_kind)
        except KeyboardInterrupt:
            warn(f"Stopped with {run.statuses.total():,} enrolled. Run the same command again to resume.")
            raise
    return transfer.conclude(run.outcome(work.skipped), as_json)


def _carry_out(run: Enrolling, work: Work, kind: Kind) -> None:
    for path, error in work.misplaced:
        run.fail(path, error)
    done = 0
    with progress("Enrolling", sum(map(len, work.by_subject.values()))) as report:
        for subject, paths in work.by_subject.items():
            for batch in files.batches(paths):
                if kind == "vector":
                    for path in batch:
                        run.vectors(subject, path)
                else:
                    run.pictures(subject, batch)
                report(done := done + len(batch))


def _all(found: list[files.Found], kind: Kind, subject: str) -> Work:
    own = files.wanted(found, kind == "vector")
    return Work({subject_name(subject): own}, len(found) - len(own), [])


def _by_layout(found: list[files.Found], kind: Kind, subject_from: SubjectFrom | None) -> Work:
    from nearspan.files.entries import Entry
    from nearspan.files.layouts import plan

    try:
        planned = plan([Entry(f.name, 0, f.content, place) for place, f in enumerate(found)], kind, subject_from)
    except errors.AmbiguousLayout as error:
        raise Failure(f"{as_options(error.detail)} If they are all one subject's, give --subject NAME.") from None
    by_subject = defaultdict(list)
    for entry, subject in planned.items:
        by_subject[subject].append(found[entry.position].path)
    paths = {file.name: file.path for file in found}
    return Work(by_subject, planned.skipped, [(paths[name], error) for name, error in planned.failed])


def _parsed_box(text: str | None) -> list[int] | None:
    if text is None:
        return None
    try:
        x, y, width, height = map(int, text.split(","))
    except ValueError:
        raise Failure("--box takes four whole numbers, such as 40,25,120,120.") from None
    return [x, y, width, height]
