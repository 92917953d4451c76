"""Whose each of an archive's files is, by its folders, by a roster, or by an export's manifest."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from app.services.galleries.metadata import checked
from app.services.transfer.manifest import FORMAT, MANIFEST, ExportedFile, ExportedSubject, Manifest
from app.services.transfer.near_misses import apply_answers
from nearspan.core.display_names import display_name, name_in
from nearspan.core.domain import MIB, Kind, SubjectFrom, subject_name
from nearspan.core.recipe import Choices
from nearspan.errors import InvalidRequest
from nearspan.files.archives import Archive, Entry
from nearspan.files.layouts import Note, Plan
from nearspan.files.roster_layouts import plan_files
from nearspan.files.rosters import Roster
from nearspan.recipes.resolution import check_values

LARGEST_MANIFEST = 256 * MIB


class Item(NamedTuple):
    """A file to enrol, with its subject or with what an export says of it."""

    entry: Entry
    owner: str | ExportedFile

    @property
    def subjects(self) -> list[str]:
        return [self.owner] if isinstance(self.owner, str) else [sample.subject for sample in self.owner.samples]


@dataclass(frozen=True)
class Contents:
    plan: Plan
    items: list[Item]
    is_export: bool = False
    shape: tuple[int, ...] = ()
    choices: Choices | None = None


def survey(
    archive: Archive | None,
    kind: Kind,
    subject_from: SubjectFrom | None,
    roster: Roster | None = None,
    existing: Collection[str] = (),
    same_as: Mapping[str, str] | None = None,
) -> Contents:
    if archive and (exported := _exported(archive, kind)):
        if roster:
            raise InvalidRequest("An export says whose its files are. Import it first, and then the roster alone.")
        return exported
    plan = plan_files(archive.entries if archive else None, kind, subject_from, roster, existing)
    apply_answers(plan, same_as or {})
    return Contents(plan, list(map(Item._make, plan.items)))


def _exported(archive: Archive, kind: Kind) -> Contents | None:
    for entry in archive.entries:
        # An export that was unpacked and zipped again has a folder around it.
        if entry.path.rpartition("/")[2] == MANIFEST and entry.size <= LARGEST_MANIFEST:
            data = archive.read(entry, LARGEST_MANIFEST)
            if FORMAT.encode() in data[:256]:
                return _listed(archive, entry, _manifest(data, kind))
    return None


def _manifest(data: bytes, kind: Kind) -> Manifest:
    from pydantic import TypeAdapter, ValidationError

    try:
        manifest = TypeAdapter(Manifest).validate_json(data)
    except ValidationError:
        raise InvalidRequest(f"The export's {MANIFEST} is damaged, or from a newer nearspan. Export again.") from None
    if manifest.kind != kind:
        raise InvalidRequest(f"This is an export of a {manifest.kind} gallery. Import it into one of that kind.")
    if len(manifest.shape) not in (0, 1 if kind == "vector" else 2) or not all(0 < n < 2**31 for n in manifest.shape):
        raise InvalidRequest(f"The shape in the export's {MANIFEST} is damaged. Export again.")
    check_values(manifest.choices)
    return manifest


def _listed(archive: Archive, own: Entry, manifest: Manifest) -> Contents:
    listed = {own.path.removesuffix(MANIFEST) + file.path: file for file in manifest.files}
    plan, items = Plan(metadata={subject_name(each.name): checked(each.metadata) for each in manifest.subjects}), []
    plan.fields = {subject_name(each.name): _fields(each, manifest.version) for each in manifest.subjects}
    for entry in archive.entries:
        if entry.path in listed:
            items.append(Item(entry, listed.pop(entry.path)))
        elif entry is not own:
            plan.skipped.append(Note(entry.path, "The export's manifest does not list it."))
    lost = InvalidRequest("The manifest lists this file, and the archive lacks it. Export again.")
    plan.failed += [(path, lost) for path in listed]
    return Contents(plan, items, True, manifest.shape, manifest.choices)


def _fields(subject: ExportedSubject, version: int) -> dict[str, Any]:
    shown = display_name(subject.display_name) if version > 2 else name_in(subject.metadata)
    own = {
        "display_name": shown,
        "expires": subject.expires and subject.expires.isoformat(),
        "retired": subject.retired,
    }
    return {field: value for field, value in own.items() if value}
