"""Which subject each file of an archive or folder belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from nearspan.core.domain import Kind, SubjectFrom, subject_name
from nearspan.errors import AmbiguousLayout, InvalidRequest, NearspanError
from nearspan.files import stems
from nearspan.files.entries import Entry
from nearspan.files.stems import stem_of

PATH_JOINER = "_"
SUBJECTS_SHOWN, SUBJECTS_IN_DETAIL = 20, 3
COLLECTION_NAMES = frozenset(
    {"archive", "badges", "data", "dataset", "employees", "export", "faces", "files", "gallery", "headshots", "images"}
    | {"img", "knuckles", "members", "people", "photos", "pics", "pictures", "portraits", "samples", "staff"}
    | {"students", "subjects", "team", "vectors"}
)
NOT_PLAIN = "The files are not plainly in one folder per subject."
NUMBERED = "The number that ends a file's name could count one subject's pictures, or tell subjects apart."
STRAY = "It is in no subject's folder."


class Note(NamedTuple):
    """Something to say about a file."""

    path: str
    detail: str
    subject: str | None = None


class RosterOutline(NamedTuple):
    columns: list[str]
    name_columns: list[str]
    mentioned: set[str]  # The subject of every row, even a hidden or failed one, in plain spelling.


@dataclass
class Plan:
    """Each sample's subject, in the archive's order, and the files that are left out or cannot be placed."""

    items: list[tuple[Entry, str]] = field(default_factory=list)
    skipped: list[Note] = field(default_factory=list)
    failed: list[tuple[str, NearspanError]] = field(default_factory=list)
    warnings: list[Note] = field(default_factory=list)
    # The names allow another reading, in which what has been taken for one subject is several. The pictures can tell.
    guessed: bool = False
    metadata: dict[str, dict[str, Any]] = field(default_factory=dict)  # By subject.
    fields: dict[str, dict[str, Any]] = field(default_factory=dict)  # Their own, such as `display_name`.
    roster_places: dict[str, str] | None = None  # Each subject's row, if the metadata comes from a roster.
    roster: RosterOutline | None = None
    without_row: list[str] = field(default_factory=list)

    def first_paths(self) -> dict[str, str]:
        """Every subject of a row or a file, with the first place that names them."""
        paths = dict(self.roster_places or {})
        for entry, subject in self.items:
            paths.setdefault(subject, entry.path)
        return paths


def plan(entries: Sequence[Entry], kind: Kind, subject_from: SubjectFrom | None = None) -> Plan:
    """Give each sample its subject. Any layout but one folder per subject needs `subject_from`."""
    found, planned = samples_among(entries, kind)
    if not found:
        return planned
    paths = _unwrapped([entry.path.lstrip("/") for entry in found])
    if subject_from is None:
        planned.guessed = _check_folder_per_subject(paths)
    elif subject_from == "path":
        _check_paths_stay_apart(paths)
    names = _names(paths, subject_from or "top")
    if names is None:
        raise _ambiguity(paths, NUMBERED, ("stem", "prefix"))
    if subject_from == "filename":
        planned.guessed = len(set(names)) < len(set(map(stem_of, paths)))
    for entry, name in zip(found, names, strict=True):
        if name is None and subject_from is None:
            planned.skipped.append(Note(entry.path, STRAY))
            planned.warnings.append(Note(entry.path, f"{STRAY} If it is a sample, move it into one."))
            continue
        try:
            planned.items.append((entry, _subject(name)))
        except InvalidRequest as error:
            planned.failed.append((entry.path, error.with_traceback(None)))
    return planned


def samples_among(entries: Sequence[Entry], kind: Kind) -> tuple[list[Entry], Plan]:
    """The files that can be samples, and a plan that accounts for the others."""
    wanted, files = ("vectors", ".npy files") if kind == "vector" else ("picture", "pictures")
    candidates = [entry for entry in entries if entry.content == wanted]
    if not candidates:
        raise InvalidRequest(f"There are no {files} in it. Put each subject's {files} in a folder with their name.")
    clutter = f"It is hidden, or no {files.removesuffix('s')}."
    planned = Plan(skipped=[Note(entry.path, clutter) for entry in entries if entry.content != wanted])
    all_rooted, inside = all(entry.path.startswith("/") for entry in candidates), []
    for entry in candidates:
        if "/../" in f"/{entry.path}/" or (entry.path.startswith("/") and not all_rooted):
            outside = InvalidRequest("The path leads out of the archive. Pack it from its folder.")
            planned.failed.append((entry.path, outside))
        else:
            inside.append(entry)
    return inside, planned


def doubted(guess: Plan, subject_from: SubjectFrom | None, finding: str) -> AmbiguousLayout:
    """The question to ask when the pictures speak against a plan that was guessed."""
    paths = _unwrapped([entry.path.lstrip("/") for entry, _ in guess.items])
    return _ambiguity(paths, finding, ("stem", "prefix") if subject_from else ("filename", "stem", "top"))


@lru_cache(maxsize=64)  # A subject's files lie together.
def _subject(name: str | None) -> str:
    if name is None:
        raise InvalidRequest("The file is in no subject's folder. Move it into one.")
    if "\N{REPLACEMENT CHARACTER}" in name:
        raise InvalidRequest("The subject's name is not in UTF-8. Rename the folder, and pack it again.")
    return subject_name(name)


def _unwrapped(paths: list[str]) -> list[str]:
    """The paths without the folders that wrap all the subjects."""
    first, last = min(paths).split("/")[:-1], max(paths).split("/")[:-1]
    shared = next((i for i, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), min(len(first), len(last)))
    if not shared:
        return paths
    start = sum(len(folder) + 1 for folder in first[:shared])
    below = {path[start:].partition("/")[0] for path in paths if "/" in path[start:]}
    if len(below) < 2:
        # The last shared folder holds the files itself, so it may be the only subject.
        start -= len(first[shared - 1]) + 1
    return [path[start:] for path in paths]


def _check_folder_per_subject(paths: list[str]) -> bool:
    """Refuse any other layout, but for a few stray files. Say whether the folders could hold several subjects each."""
    filed = [(path.partition("/")[0], stem_of(path)) for path in paths if "/" in path]
    folders = {folder for folder, _ in filed}
    if len(paths) - len(filed) >= len(folders) or any(path.count("/") > 1 for path in paths):
        raise _ambiguity(paths, NOT_PLAIN)
    own_names = [stem for _, stem in filed]
    if len(folders) > 1:
        # As in `sales/E1001.jpg, sales/E1002.jpg, stores/E2001.jpg`.
        unique = len(set(own_names)) == len(filed) > len(folders)
        return unique and 2 * sum(stems.could_name_somebody(*file) for file in filed) > len(filed)
    folder = folders.pop()
    if folder.lower() in COLLECTION_NAMES or not stems.could_be_one_subjects(folder, own_names):
        raise _ambiguity(paths, f"The folder {folder!r} could be one subject, or hold a subject in each file.")
    return len(filed) > 1


def _names(paths: list[str], subject_from: SubjectFrom) -> Sequence[str | None] | None:
    """Each file's subject, where it has one. None if the file names can be read in two ways."""
    match subject_from:
        case "filename":
            return stems.subjects_of(list(map(stem_of, paths)))
        case "stem":
            return list(map(stem_of, paths))
        case "prefix":
            return [stems.split_number(stem_of(path))[0] for path in paths]
    folders = (path.split("/")[:-1] for path in paths)
    part = {"top": slice(1), "leaf": slice(-1, None), "path": slice(None)}[subject_from]
    return [PATH_JOINER.join(folder[part]) if folder else None for folder in folders]


def _check_paths_stay_apart(paths: list[str]) -> None:
    seen: dict[str, str] = {}
    for folder in (path.rpartition("/")[0] for path in paths):
        other = seen.setdefault(folder.replace("/", PATH_JOINER), folder)
        if other != folder:
            raise InvalidRequest(f"The folders {other!r} and {folder!r} would become one subject. Rename one of them.")


def _ambiguity(paths: list[str], finding: str, choices: Sequence[SubjectFrom] = ()) -> AmbiguousLayout:
    """Offer each choice that gives somebody, and not the same as an earlier one."""
    by_file: Sequence[SubjectFrom] = ("filename",) if _names(paths, "filename") else ("stem", "prefix")
    readings: dict[SubjectFrom, Sequence[str | None]] = {}
    for choice in choices or ("top", "leaf", "path", *by_file):
        if (reading := _names(paths, choice)) and any(reading) and reading not in readings.values():
            readings[choice] = reading
    options, counts, lines = {}, {}, []
    for choice, reading in readings.items():
        names = sorted({name for name in reading if name})
        options[choice], counts[choice] = names[:SUBJECTS_SHOWN], len(names)
        shown = ", ".join(names[:SUBJECTS_IN_DETAIL]) + ", …" * (len(names) > SUBJECTS_IN_DETAIL)
        lines.append(f"'{choice}' gives {len(names):,} ({shown})")
    return AmbiguousLayout(
        f"{finding} Say with subject_from which part of a path names the subject: {'; '.join(lines)}.",
        options=options,
        subject_counts=counts,
    )
