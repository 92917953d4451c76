"""Whose each of some local files is, worked out here by the server's own rules."""

import io
import json
import zipfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from app.cli.exits import Failure
from nearspan.core.domain import Caution, Kind, SubjectFrom
from nearspan.errors import NearspanError

if TYPE_CHECKING:
    from app.services.transfer.report import Known, Report
    from nearspan import Client
    from nearspan.files.layouts import Plan
    from nearspan.files.rosters import Roster
    from nearspan.schemas.galleries import Gallery
    from nearspan.schemas.imports import Imported


class RosterFile(NamedTuple):
    path: Path | None
    subject_column: str | None
    file_column: str | None
    roster_encoding: str | None

    def read(self) -> "Roster | None":
        if self.path is None:
            if any(self):
                raise Failure("--subject-column, --file-column and --roster-encoding need a --roster.")
            return None
        from nearspan.files.rosters import RosterOptions, read_roster

        return read_roster(self.path.read_bytes(), self.path.name, RosterOptions(*self[1:]))


def existing_gallery(client: "Client", name: str, kind: Kind | None, may_be_missing: bool) -> "Gallery | None":
    try:
        found = client.gallery(name)
    except NearspanError as error:
        if error.code == "gallery_not_found" and may_be_missing:
            return None
        raise
    if kind not in (None, found.kind):
        raise Failure(f"{name} is a {found.kind} gallery, not a {kind} one. Choose another name.")
    return found


def likely_kind(contents: Collection[str]) -> Kind:
    """For a dry run with no gallery, where it only matters whether the samples are pictures."""
    return "vector" if "vectors" in contents and "picture" not in contents else "image"


def known_subjects(client: "Client", gallery: str) -> dict[str, "Known"]:
    from app.services.transfer.report import Known

    return {each.name: Known(each.sample_count, each.metadata) for each in client.subjects(gallery)}


def warn_of_similar_names(report: "Report", plan: "Plan", known: Collection[str]) -> None:
    from nearspan.core.names import near_identical, similar_name_caution

    places = plan.first_paths()
    for name, others in near_identical(dict.fromkeys([*known, *places])).items():
        if name not in known:
            report.warn(places[name], name, similar_name_caution(others))


def as_imported(report: "Report") -> "Imported":
    from nearspan.schemas.fields import parse
    from nearspan.schemas.imports import Imported

    return parse(Imported, report.as_json())


def check_guess(
    client: "Client",
    gallery: "Gallery",
    plan: "Plan",
    subject_from: SubjectFrom | None,
    paths: Sequence[Path],
    report: "Report",
) -> None:
    """Have the server look at a few of the pictures, in a dry run. An entry's position is its place in `paths`."""
    from app.services.transfer import guesses

    if gallery.kind != "knuckle" and not (gallery.kind == "face" and client.networks().encoder):
        for note in guesses.unchecked(plan, subject_from):
            report.warn(note.path, note.subject, Caution("layout", note.detail))
        return
    trial = guesses.trial(plan)
    numbers = {subject: number for number, (_, subject) in enumerate(trial)}
    tried = {f"trial-{numbers[subject]}/{entry.position}.jpg": subject for entry, subject in trial}
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in tried:
            with suppress(OSError):  # The enrolment reports it.
                archive.writestr(name, paths[int(Path(name).stem)].read_bytes())
    if not archive.namelist():
        return
    result = client.import_archive(gallery.name, packed.getvalue(), subject_from="top", dry_run=True)
    for failed in result.failed:
        del tried[failed.path]
    seen = [(subject, [each.code for each in result.warnings if each.path == name]) for name, subject in tried.items()]
    guesses.judge(plan, subject_from, seen)


def send_metadata(client: "Client", gallery: "Gallery", plan: "Plan") -> None:
    """As an export with no samples, since the roster has been matched to the pictures here."""
    from app.services.transfer.manifest import FORMAT, MANIFEST, VERSION, ExportedSubject, Manifest

    subjects = [ExportedSubject(*each) for each in plan.metadata.items()]
    manifest = Manifest(FORMAT, VERSION, gallery.kind, (), [], subjects)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(MANIFEST, json.dumps(asdict(manifest), ensure_ascii=False))
    client.import_archive(gallery.name, packed.getvalue())
