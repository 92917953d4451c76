"""Which subject each file of an archive or folder belongs to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from nearspan.domain import Kind, SubjectFrom, subject_name
from nearspan.errors import AmbiguousLayout, InvalidRequest, NearspanError
from nearspan.files.entries import Entry

PATH_JOINER = "_"
SUBJECTS_SHOWN, SUBJECTS_IN_DETAIL = 20, 3
COLLECTION_NAMES = frozenset(
    {"archive", "data", "dataset", "employees", "export", "faces", "files", "gallery", "images", "img", "knuckles"}
    | {"members", "people", "photos", "pics", "pictures", "samples", "staff", "subjects", "vectors"}
)
_COUNTER = re.compile(r"(?<=[^ _.-])(?:[ _.-]{1,3}\d+| ?\(\d+\))$")
_NAMES_NOBODY = re.compile(r"\d+$|[a-z]$|(img|dsc[fn]?|pxl|win|photo|screenshot)[ _-]?\d")
_NUMBER = re.compile(r"(\d+)")


@dataclass(frozen=True)
class Plan:
    """Each sample's subject, in the archive's order; how many files are clutter; and those that cannot be placed."""

    items: list[tuple[Entry, str]]
    skipped: int
    failed: list[tuple[str, NearspanError]]


def plan(entries: Sequence[Entry], kind: Kind, subject_from: SubjectFrom | None = None) -> Plan:
    """Give each sample its subject. Any layout but one folder per subject needs `subject_from`."""
    wanted = "vectors" if kind == "vector" else "picture"
    samples = [entry for entry in entries if entry.content == wanted]
    skipped = len(entries) - len(samples)
    if not samples:
        files = ".npy files" if kind == "vector" else "pictures"
        raise InvalidRequest(f"There are no {files} in it. Put each subject's {files} in a folder with their name.")
    all_rooted = all(entry.path.startswith("/") for entry in samples)
    inside: list[Entry] = []
    failed: list[tuple[str, NearspanError]] = []
    for entry in samples:
        if ".." in entry.path.split("/") or (entry.path.startswith("/") and not all_rooted):
            failed.append((entry.path, InvalidRequest("The path leads out of the archive. Pack it from its folder.")))
        else:
            inside.append(entry)
    if not inside:
        return Plan([], skipped, failed)

    paths = _unwrapped([entry.path.lstrip("/") for entry in inside])
    if subject_from is None and not _is_folder_per_subject(paths):
        raise _ambiguity(paths)
    if subject_from == "path":
        _check_paths_stay_apart(paths)
    items = []
    for entry, name in zip(inside, _names(paths, subject_from or "top"), strict=True):
        try:
            if name is None:
                raise InvalidRequest("The file is in no subject's folder. Move it into one.")
            if "\N{REPLACEMENT CHARACTER}" in name:
                raise InvalidRequest("The subject's name is not in UTF-8. Rename the folder, and pack it again.")
            items.append((entry, subject_name(name)))
        except InvalidRequest as error:
            failed.append((entry.path, error.with_traceback(None)))
    return Plan(items, skipped, failed)


def _unwrapped(paths: list[str]) -> list[str]:
    """The paths without the folders that wrap all the subjects."""
    first, last = min(paths).split("/")[:-1], max(paths).split("/")[:-1]
    shared = next((i for i, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), min(len(first), len(last)))
    start = sum(len(folder) + 1 for folder in first[:shared])
    below = {path[start:].partition("/")[0] for path in paths if "/" in path[start:]}
    if shared and len(below) < 2:
        # The last shared folder holds the files itself, so it may be the only subject.
        start -= len(first[shared - 1]) + 1
    return [path[start:] for path in paths]


def _is_folder_per_subject(paths: list[str]) -> bool:
    if any(path.count("/") != 1 for path in paths):
        return False
    folders = {path.partition("/")[0] for path in paths}
    return len(folders) > 1 or _is_one_subject(folders.pop(), [_stem(path) for path in paths])


def _is_one_subject(folder: str, stems: list[str]) -> bool:
    """Tell `ann/1.jpg, ann/2.jpg` from a flat list in a wrapping folder, such as `team/ann.jpg, team/bob.jpg`."""
    if folder.lower() in COLLECTION_NAMES:
        return False
    telling = [s for s in map(str.lower, stems) if not s.startswith(folder.lower()) and not _NAMES_NOBODY.match(s)]
    if 2 * len(telling) <= len(stems):
        return True
    pieces = [_NUMBER.split(stem) for stem in telling]
    if len({tuple(piece[::2]) for piece in pieces}) > 1:
        return False
    varying_numbers = sum(len(set(column)) > 1 for column in zip(*pieces, strict=True))
    return varying_numbers <= 1


def _names(paths: list[str], subject_from: SubjectFrom) -> list[str | None]:
    if subject_from == "filename":
        stems = [_stem(path) for path in paths]
        uncounted = [_COUNTER.sub("", stem) for stem in stems]
        # In `id_001, id_002` the numbers are all that tells the subjects apart.
        return list(uncounted if len(set(uncounted)) > 1 else stems)
    folders = (path.split("/")[:-1] for path in paths)
    part = {"top": slice(1), "leaf": slice(-1, None), "path": slice(None)}[subject_from]
    return [PATH_JOINER.join(folder[part]) if folder else None for folder in folders]


def _stem(path: str) -> str:
    name = path.rpartition("/")[2]
    return name.rpartition(".")[0] or name


def _check_paths_stay_apart(paths: list[str]) -> None:
    seen: dict[str, str] = {}
    for folder in (path.rpartition("/")[0] for path in paths):
        other = seen.setdefault(folder.replace("/", PATH_JOINER), folder)
        if other != folder:
            raise InvalidRequest(f"The folders {other!r} and {folder!r} would become one subject. Rename one of them.")


def _ambiguity(paths: list[str]) -> AmbiguousLayout:
    options, counts, lines = {}, {}, []
    for choice in get_args(SubjectFrom):
        names = sorted({name for name in _names(paths, choice) if name})
        options[choice], counts[choice] = names[:SUBJECTS_SHOWN], len(names)
        shown = ", ".join(names[:SUBJECTS_IN_DETAIL]) + ", …" * (len(names) > SUBJECTS_IN_DETAIL)
        lines.append(f"'{choice}' gives {len(names):,} ({shown})" if names else f"'{choice}' gives none")
    return AmbiguousLayout(
        "The files are not plainly in one folder per subject. "
        f"Say with subject_from which part of a path names the subject: {'; '.join(lines)}.",
        options=options,
        subject_counts=counts,
    )
